"""What LCDR's phase one learns about exposure."""

from dataclasses import dataclass

import numpy as np

from recbole_lcdr.frozen import FrozenAutoencoder
from recbole_lcdr.signals.base import VectorSignal
from recbole_lcdr.signals.log import Log


@dataclass(frozen=True)
class ExposureLogit(VectorSignal):
    """The decoder's log-odds that a user is shown an item.

    Attributes:
        weights: The trained autoencoder's ``state_dict``.
        liked_only: Whether it was trained on likes, or on all that was shown.
    """

    weights: dict[str, np.ndarray]
    liked_only: bool

    @property
    def vectors(self) -> np.ndarray:  # type: ignore[override]
        return self.weights["item_output"]

    def traits(self, log: Log) -> np.ndarray:
        """[users, latent_size]: each user's confounder."""
        return FrozenAutoencoder(self.weights).codes(log.liked if self.liked_only else log.shown, log.proxies)

    def views(self, log: Log) -> dict[str, np.ndarray]:
        hidden = FrozenAutoencoder(self.weights).decoded(self.traits(log))
        return {"logit": np.pad(hidden, ((0, 0), (0, 1)), constant_values=1)}
