"""A random search for the ridge fit's settings, which keeps the best few fits."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recbole_lcdr.signals.ratings import RidgeFit, RidgeSettings
from recbole_lcdr.signals.workshop import Workshop

_STEP = 0.7
_PENALTIES = ("factors", "user_bias", "item_bias", "item_features", "confounder")
# On small data fits are cheap and validation is noisy, so more are tried and the best few are averaged.
_PAIRS_PER_ROUND, _MOST_FITS_PER_ROUND, _MOST_FITS_KEPT = 250_000, 10, 8
_PAIRS_IN_ALL = 6_000_000


class RidgeSearch:
    """Draws new settings near those of the best fits so far.

    Args:
        confounded: As for ``Workshop.sides``.
        evidence: How good a fit is; bigger is better.
        may_search: If false, there is one fit, with the usual settings.

    Attributes:
        most_rounds: How many rounds can be worth their cost.
    """

    def __init__(
        self, workshop: Workshop, confounded: bool, evidence: Callable[[RidgeFit], float], may_search: bool, seed: int
    ) -> None:
        self.workshop, self.confounded, self.evidence = workshop, confounded, evidence
        self._rng = np.random.default_rng(seed)
        self._kept: list[tuple[float, RidgeFit]] = []  # Best first.
        self._fits_per_round = self.most_rounds = 1
        if may_search:
            self._fits_per_round = int(np.clip(_PAIRS_PER_ROUND // len(workshop.log), 1, _MOST_FITS_PER_ROUND))
            self.most_rounds = _PAIRS_IN_ALL // (self._fits_per_round * len(workshop.log))

    def next_round(self) -> list[RidgeFit]:
        """Try some settings, and return the best fits so far."""
        for _ in range(self._fits_per_round):
            settings, near = (self._proposal(), self._kept[0][1]) if self._kept else (self.workshop.usual_ridge, None)
            fit = self.workshop.rating_fit(settings, self.confounded, near, int(self._rng.integers(2**32)))
            self._kept.append((self.evidence(fit), fit))
            self._kept.sort(key=lambda scored: -scored[0])
            del self._kept[min(self._fits_per_round, _MOST_FITS_KEPT) :]
        return [fit for _, fit in self._kept]

    def _proposal(self) -> RidgeSettings:
        """A random step from the middle of the kept settings."""

        def values(name: str) -> np.ndarray:
            return np.array([getattr(fit.settings, name) for _, fit in self._kept])

        def multiplied(name: str, least: float, most: float) -> float:
            return float(np.exp(self._rng.normal(np.log(values(name)).mean(), _STEP)).clip(least, most))

        def shifted(name: str, step: float, least: float, most: float) -> float:
            return float(np.clip(self._rng.normal(values(name).mean(), step), least, most))

        return replace(
            RidgeSettings(**{name: multiplied(name, 0.1, 1e5) for name in _PENALTIES}),
            background=multiplied("background", 1e-4, 100),
            level=shifted("level", 0.5, -np.inf, 0),
            graded=shifted("graded", 0.2, 0, 1) * self.workshop.is_graded,
        )
