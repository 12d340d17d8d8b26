"""A model's scores, as evaluation asks for them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from recbole_lcdr.bridge.training_data import as_tensor
from recbole_lcdr.errors import DivergedError
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.scoring import ItemProfiles, UserProfiles
from recbole_lcdr.seeding import seeded


class ModelScores:
    """Scores in evaluation mode, on a random stream of their own, and refuses any that are not finite."""

    def __init__(self, model: DebiasModel) -> None:
        self.model = model

    @property
    def predicts_label(self) -> bool:
        return self.model.predicts_label

    def of_pairs(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        size = self.model.config.settings.run.pairs_at_a_time
        chunks = zip(self._on_device(users).split(size), self._on_device(items).split(size), strict=True)
        with self._evaluating():
            scores = torch.cat([self.model(*chunk) for chunk in chunks]).float().cpu().numpy()
        self._require_finite(scores)
        return scores

    def of_all_items(self, users: np.ndarray) -> Tensor:
        with self._evaluating():
            table = self.model.all_scores(self._on_device(users))
        self._require_finite(table[:, 1:].amax().cpu().numpy())  # A NaN anywhere reaches the maximum.
        return table

    def profiles(self, users: np.ndarray) -> tuple[UserProfiles, ItemProfiles] | None:
        with self._evaluating():
            profiles = self.model.profiles(self._on_device(users))
        for side in profiles or ():
            self._require_finite(side.vectors)
        return profiles

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        self.model.eval()
        with torch.no_grad(), seeded(self.model.seed, "scores"):
            yield

    def _on_device(self, numbers: np.ndarray) -> Tensor:
        return as_tensor(numbers).to(self.model.config.device)

    def _require_finite(self, values: np.ndarray) -> None:
        if not np.isfinite(values).all():
            raise DivergedError(f"the model's scores are not finite. Lower {rate_setting(self.model)}.")


def rate_setting(model: DebiasModel) -> str:
    """What to blame when phase two diverges."""
    return f"learning_rate, now {model.config['learning_rate']:g}"
