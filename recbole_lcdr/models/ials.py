"""iALS (Hu, Koren and Volinsky, 2008)."""

from typing import ClassVar

from recbole_lcdr.models.self_tuned import SelfTuned
from recbole_lcdr.settings.plus import IALSSettings
from recbole_lcdr.signals.base import Signal
from recbole_lcdr.signals.factors import FactorSettings, ImplicitFactors
from recbole_lcdr.signals.log import Log

_WIDEST_TUNED = 512


class IALS(SelfTuned):
    """Matrix factorisation that pulls each like towards 1, and every pair weakly towards 0."""

    settings: IALSSettings
    moves: ClassVar[dict[str, float]] = {"reg_weight": 1.6, "background_weight": 3.0, "embedding_size": 2.0}

    def first_guess(self, log: Log) -> dict[str, float]:
        guess = FactorSettings.suited_to(log, liked_only=True, sweeps=self.settings.ridge_sweeps)
        return {"reg_weight": guess.penalty, "background_weight": guess.background, "embedding_size": guess.width}

    def fit_signal(self, log: Log, values: dict[str, float]) -> Signal:
        settings = FactorSettings(
            liked_only=True,
            width=self.settings.embedding_size or min(max(round(values["embedding_size"]), 1), _WIDEST_TUNED),
            background=values["background_weight"],
            penalty=values["reg_weight"],
            sweeps=self.settings.ridge_sweeps,
        )
        return ImplicitFactors.fit(log, settings)
