"""All that a saved model holds, and its form as arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.data.inputs import Known
from recbole_lcdr.errors import SavedModelError
from recbole_lcdr.scoring import ItemProfiles, Scorer, UserProfiles
from recbole_lcdr.serving.arrays import Arrays, prefixed, sparse_arrays, sparse_matrix, under
from recbole_lcdr.serving.facts import Facts, ScorerKind
from recbole_lcdr.serving.fold_in import FoldIn
from recbole_lcdr.serving.ids import Ids
from recbole_lcdr.serving.log import Log
from recbole_lcdr.signals.scorer import BlendedScorer

_SCORERS: dict[ScorerKind, Callable[[Arrays], Scorer]] = {
    "fold_in": FoldIn.from_arrays,
    "blended": BlendedScorer.from_arrays,
}


@dataclass(frozen=True)
class SavedModel:
    """A trained model's content. Nothing changes it, so threads can share it.

    Attributes:
        users: A profile for each trained user, and a last one for a user of whom nothing is known.
        scorer: The items' profiles, and the way from a history to a user's profile.
        seen: [rows of ``users``, items] marks.
        item_codes: [items, slots] codes of the items' features.
        log: The trained users' log rows. Randomised rows are not among them. Format 1 had none.
        confounders: [trained users, size], if the method has a phase one. Format 1 had none.
    """

    facts: Facts
    users: UserProfiles
    scorer: Scorer
    seen: csr_array
    item_codes: np.ndarray
    log: Log | None = None
    confounders: np.ndarray | None = None

    def __post_init__(self) -> None:
        shape = len(self.facts.user_ids) + 1, len(self.facts.item_ids)
        if not shape == self.seen.shape == (len(self.users), len(self.items)):
            raise ValueError("its ids do not match its vectors")

    @classmethod
    def from_arrays(cls, facts: Facts, arrays: Arrays) -> Self:
        if facts.scorer is None:
            raise cannot_serve(facts.model)
        log = under("log", arrays)
        return cls(
            facts,
            UserProfiles(arrays["users.vectors"], sparse_matrix("users.sources", arrays)),
            _SCORERS[facts.scorer](under("scorer", arrays)),
            sparse_matrix("seen", arrays),
            arrays["items.codes"],
            Log(**log) if log else None,
            arrays.get("users.confounders"),
        )

    def arrays(self) -> Arrays:
        return {
            **prefixed("users", {"vectors": self.users.vectors, "confounders": self.confounders}),
            **sparse_arrays("users.sources", self.users.sources),
            **prefixed("items", {"codes": self.item_codes}),
            **prefixed("scorer", self.scorer.arrays()),
            **sparse_arrays("seen", self.seen),
            **prefixed("log", vars(self.log) if self.log else {}),
        }

    @cached_property
    def items(self) -> ItemProfiles:
        return self.scorer.items

    @cached_property
    def user_ids(self) -> Ids:
        return Ids(self.facts.user_ids)

    @cached_property
    def item_ids(self) -> Ids:
        return Ids(self.facts.item_ids)

    @property
    def known(self) -> Known:
        """How the training files spelt ids and columns."""
        return Known(self.user_ids.searchable, self.item_ids.searchable, self.facts.columns)


def cannot_serve(model: str) -> SavedModelError:
    return SavedModelError(
        f"{model} is a plain RecBole model, which needs its data to score, so only its weights were saved. "
        "To recommend, train one of this project's models or a DebiasModel of your own."
    )


def lacks(what: str) -> SavedModelError:
    """The error for a request that needs something which format 1 did not hold."""
    return SavedModelError(f"this model was saved by release 0.1.0, which did not keep {what}. Retrain it.")
