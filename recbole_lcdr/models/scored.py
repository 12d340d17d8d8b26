"""The base of the models that are fitted in NumPy, without gradients, and score every user from their history."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from recbole.config import Config as RecBoleConfig
from recbole.data.dataset import Dataset as RecBoleDataset
from recbole.data.interaction import Interaction
from torch import Tensor, nn

from recbole_lcdr.bridge.training_data import TrainingData
from recbole_lcdr.cores import at_most
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.scoring import Histories, ItemProfiles, UserProfiles, all_scores, pair_scores
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.training.sweeps import Sweep


class ScoredModel(DebiasModel):
    """A model whose scores are a ``BlendedScorer``'s. A subclass fits one and hands it to ``adopt``."""

    predicts_label = stops_early = resumes = False

    def __init__(self, config: RecBoleConfig, dataset: RecBoleDataset) -> None:
        super().__init__(config, dataset)
        self.unused = nn.Parameter(torch.zeros(()))  # RecBole's own Trainer cannot make an optimiser without one.
        self._scorer: BlendedScorer | None = None
        self._everyone: UserProfiles | None = None

    def adopt(self, scorer: BlendedScorer, log: Log) -> None:
        """From now on, score the users of ``log`` with ``scorer``."""
        self._scorer, self._log, self._everyone = scorer, log, None

    def free_memory(self) -> None:
        """Drop the joined profiles of users and items. They are worked out again if they are needed."""
        self.adopt(replace(self.scorer()), self._log)

    def scorer(self) -> BlendedScorer:
        assert self._scorer is not None, "the model is not trained"
        return self._scorer

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        scores = pair_scores(self._all_profiles(), self.scorer().items, _from_zero(users), _from_zero(items))
        return torch.from_numpy(scores).to(users.device).masked_fill((users == 0) | (items == 0), 0)

    def all_scores(self, users: Tensor) -> Tensor:
        scores = all_scores(self._all_profiles().take(_from_zero(users)), self.scorer().items)
        return nn.functional.pad(torch.from_numpy(scores), (1, 0)).to(users.device)

    def profiles(self, users: Tensor) -> tuple[UserProfiles, ItemProfiles]:
        if self._everyone is not None:
            return self._everyone.take(_from_zero(users)), self.scorer().items
        with torch_cores():
            return self.scorer().profiles_of(self._log.of_users(_from_zero(users))), self.scorer().items

    def user_vectors(self, users: Tensor) -> Tensor:
        """The users' side of the inner product. The score may also have an item-to-item term."""
        return torch.from_numpy(self._all_profiles().vectors[_from_zero(users)]).to(users.device)

    def item_vectors(self, items: Tensor) -> Tensor:
        """The items' side of the inner product."""
        return torch.from_numpy(self.scorer().items.vectors[_from_zero(items)]).to(items.device)

    def sweeps(self) -> list[Sweep]:
        return []

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        """Under RecBole's own Trainer the first batch fits the whole model, and no batch has a loss."""
        if not self.is_prepared:
            self.get_ready(self.data, self.data.with_rows(self.data.rows[:0]))
        return 0 * self.unused

    def other_parameter(self) -> dict[str, Any]:
        """What RecBole's checkpoints keep beside the tensors."""
        return super().other_parameter() | {"scorer": self._scorer and self._scorer.arrays()}

    def load_other_parameter(self, para: Mapping[str, Any] | None) -> None:
        """Take up what ``other_parameter`` gave."""
        if para is not None and para["scorer"]:
            self.adopt(BlendedScorer.from_arrays(para["scorer"]), self.log_of(self.data))
            self.is_prepared = True

    def log_of(self, data: TrainingData) -> Log:
        """``data`` as the signals read it."""
        return Log.of(histories_of(data), data.item_num - 1)

    def _all_profiles(self) -> UserProfiles:
        if self._everyone is None:
            with torch_cores():
                self._everyone = self.scorer().profiles_of(self._log)
        return self._everyone


def histories_of(data: TrainingData) -> Histories:
    """The rows of ``data``, with users and items numbered from 0."""
    rows, proxies = data.rows, data.catalog.user_features.codes[1:]
    return Histories(len(proxies), rows.users - 1, rows.items - 1, rows.labels, rows.ratings, proxies, rows.times)


def torch_cores() -> AbstractContextManager[object]:
    """Holds NumPy to as many cores as torch may use: that is how a worker is told its share."""
    return at_most(torch.get_num_threads())


def _from_zero(numbers: Tensor) -> np.ndarray:
    """The padding row, whose score means nothing, reads as the first."""
    return (numbers.cpu().numpy() - 1).clip(min=0)
