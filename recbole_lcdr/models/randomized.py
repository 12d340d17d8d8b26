"""The base of the methods that train on randomised rows as well as the log."""

import logging

import numpy as np
from recbole.config import Config
from recbole.data.dataset import Dataset

from recbole_lcdr.bridge.training_data import TrainingData
from recbole_lcdr.errors import DataError
from recbole_lcdr.models.mf import MF
from recbole_lcdr.settings.methods import RandomizedSettings

logger = logging.getLogger(__name__)


class RandomizedMF(MF):
    """MF that learns from the rows of some validation users. The other users are left for stopping.

    Users are set aside whole, because test users have no randomised rows to learn from either.

    Attributes:
        randomized: The rows to learn from, once ``prepare`` has run.
    """

    settings: RandomizedSettings

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        if self.data.protocol.kind not in ("randomized", "presplit", "recbole"):
            raise DataError(
                f"{self.config.model} learns from randomised rows, and '{self.data.name}' has none. "
                "Convert it with --randomized=FILE, or choose a model that can do without, such as LCDR."
            )
        self.randomized = self.data.with_rows(self.data.rows[:0])

    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        is_learnt = np.isin(valid.rows.users, self._users_to_learn_from(valid))
        self.randomized = valid.with_rows(valid.rows[is_learnt])
        name = self.config.model
        if not is_learnt.any():
            logger.warning("%s was given no validation rows to learn from, so it only has the log, as MF does.", name)
        elif not train.protocol.trusts_validation:
            logger.warning("%s learns from validation rows that are not randomised, so they remove no bias.", name)
        return valid.with_rows(valid.rows[~is_learnt])

    def _users_to_learn_from(self, valid: TrainingData) -> np.ndarray:
        random = np.random.default_rng(self.config.settings.protocol.split_seed)
        users = random.permutation(np.unique(valid.rows.users))
        chosen = users[: int(self.settings.randomized_share * len(users))]
        # Stopping needs a user who has a like.
        likers = users[np.isin(users, valid.rows.users[valid.rows.labels > 0])]
        return chosen[~np.isin(chosen, likers[-1:])]
