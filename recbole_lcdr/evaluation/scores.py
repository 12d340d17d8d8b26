"""What evaluation asks of whatever it judges, and the popularity list that every model is set beside."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.scoring import ItemProfiles, UserProfiles


class Scores(Protocol):
    """A model's scores as they stand. Users and items are numbered from 1."""

    @property
    def predicts_label(self) -> bool:
        """Whether errors such as RMSE mean something."""

    def of_pairs(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """One score for each pair."""

    def of_all_items(self, users: np.ndarray) -> Tensor:
        """[users, items], with the padding item. The caller may write to it."""

    def profiles(self, users: np.ndarray) -> tuple[UserProfiles, ItemProfiles] | None:
        """The same scores in the form that is quickest to rank, if they have it."""


class PopularityScores:
    """Each item's number of likes among the training rows, for every user."""

    predicts_label = False

    def __init__(self, train: Rows, item_num: int) -> None:
        self.likes = np.bincount(train.items, train.labels, item_num).astype(np.float32)

    def of_pairs(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.likes[items]

    def of_all_items(self, users: np.ndarray) -> Tensor:
        return torch.from_numpy(self.likes).repeat(len(users), 1)

    def profiles(self, users: np.ndarray) -> tuple[UserProfiles, ItemProfiles]:
        return UserProfiles(np.ones((len(users), 1), np.float32)), ItemProfiles(self.likes[1:, None])
