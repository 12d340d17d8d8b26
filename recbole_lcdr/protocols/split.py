"""What every protocol gives: a split, and a task for each of its evaluated parts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from recbole_lcdr.data.rows import Catalog, Rows, digest_of

Kind = Literal["randomized", "presplit", "held_out", "recbole", "none"]
# A user's own evaluation rows; the same with unseen items drawn as dislikes; or every item.
Candidates = Literal["shown", "sampled", "catalogue"]


@dataclass(frozen=True)
class Protocol:
    """How a data set is judged.

    Attributes:
        kind: Where the evaluation rows come from: randomised rows, the user's own files, the latest part of the log,
            RecBole's ``eval_args``, or nowhere.
        candidates: What the test ranks.
        valid_candidates: What validation ranks.
        repeatable: Whether a user's earlier items stay among the candidates.
    """

    kind: Kind
    candidates: Candidates
    valid_candidates: Candidates
    repeatable: bool = False

    @property
    def ranks_unseen(self) -> bool:
        """Whether likes must be found among items that were never shown."""
        return self.candidates != "shown"

    @property
    def trusts_validation(self) -> bool:
        """Whether the validation rows count as randomised, so that they can say what exposure is worth."""
        return self.kind in ("randomized", "presplit") and not self.ranks_unseen


@dataclass(frozen=True)
class Task:
    """One part to be ranked.

    Attributes:
        rows: Its likes and dislikes.
        candidates: What the likes are ranked among.
        hidden: Pairs that the catalogue leaves out, unless they are among the likes.
    """

    rows: Rows
    candidates: Candidates
    hidden: Rows


@dataclass(frozen=True)
class Split:
    """A data set under a protocol.

    Attributes:
        held_out: The rows of the log that are not in ``train``.
        n_strangers: How many randomised rows are left out because the log lacks their user or item.
        confounder: The truth for each user, known only to the simulator.
        unused_randomized: Randomised rows that the protocol does not evaluate on.
    """

    name: str
    catalog: Catalog
    protocol: Protocol
    train: Rows
    valid: Rows
    test: Rows
    held_out: Rows
    n_strangers: int = 0
    confounder: np.ndarray | None = None
    unused_randomized: Rows | None = None

    @property
    def log(self) -> Rows:
        """The whole log."""
        return self.train + self.held_out

    @property
    def randomized(self) -> Rows:
        """All the randomised rows."""
        if self.protocol.kind == "randomized":
            return self.valid + self.test
        return self.unused_randomized or self.train[:0]

    @property
    def seen(self) -> Rows:
        """Every pair that is known to have been shown."""
        return self.log + self.randomized

    def task(self, part: Literal["valid", "test"]) -> Task:
        """What is to be ranked in validation or in the test."""
        protocol, earlier = self.protocol, self.train
        if part == "test" and protocol.candidates == "catalogue":
            was_drawn = (self.valid.labels == 0) & (protocol.valid_candidates == "sampled")
            earlier = self.train + self.valid[~was_drawn]
        hidden = earlier[:0] if protocol.repeatable else earlier
        if part == "valid":
            return Task(self.valid, protocol.valid_candidates, hidden)
        return Task(self.test, protocol.candidates, hidden)

    @cached_property
    def test_is_unseen(self) -> np.ndarray:
        """For each test row, whether its pair is absent from the training rows."""
        return ~self.test.is_among(self.train)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of all three parts."""
        evaluated = [*self.valid.columns().values(), *self.test.columns().values()]
        return self.catalog.digest_with(self.train)[:8] + digest_of(evaluated)[:8]

    def with_shuffled_proxies(self, seed: int) -> Self:
        """The same split, in which each user has another's features."""
        features = self.catalog.user_features
        order = np.r_[0, 1 + np.random.default_rng(seed).permutation(len(features.codes) - 1)]
        shuffled = replace(features, codes=features.codes[order])
        return replace(self, catalog=replace(self.catalog, user_features=shuffled))

    def for_refit(self) -> Self:
        """The whole log as training rows, with nothing to evaluate."""
        nothing = self.train[:0]
        return replace(self, train=self.log, valid=nothing, test=nothing, held_out=nothing)
