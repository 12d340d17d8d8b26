"""The base of the methods that give everyone the same list."""

import torch
from torch import Tensor

from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.training.sweeps import Sweep


class ImpersonalModel(DebiasModel):
    """Takes no gradient steps. A subclass gives each item's score, as an [items, 1] ``item_vectors``."""

    def user_vectors(self, users: Tensor) -> Tensor:
        return torch.ones(len(users), 1, device=users.device)

    def sweeps(self) -> list[Sweep]:
        return []
