"""Some signals and their blend as one scorer: an inner product plus an item-to-item term."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Self

import numpy as np
from scipy import sparse

from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.scoring import Histories, ItemProfiles, UserProfiles
from recbole_lcdr.signals.base import LinkSignal, Signal, VectorSignal, View, scaled
from recbole_lcdr.signals.blend import Blend, Weight, inverse, view_key
from recbole_lcdr.signals.correction import Correction
from recbole_lcdr.signals.exposure import ExposureLogit
from recbole_lcdr.signals.factors import FactorSettings, ImplicitFactors
from recbole_lcdr.signals.links import Links, PlainLinks
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.packing import pack, unpack
from recbole_lcdr.signals.ratings import RatingFits, RidgeFit, RidgeSettings, Scale, Sides
from recbole_lcdr.signals.simple import FeatureAffinity, ItemStatistics, LoggedRatings, SimilarUsers
from recbole_lcdr.signals.spectrum import Communities

# All that a saved scorer may hold. The names of these classes and of their fields are part of the saved format.
_PARTS = (
    *(Blend, Weight, Communities, Correction, ExposureLogit, FactorSettings, ImplicitFactors, Links, PlainLinks),
    *(RatingFits, RidgeFit, RidgeSettings, Scale, Sides, PrincipalFeatures),
    *(FeatureAffinity, ItemStatistics, LoggedRatings, SimilarUsers),
)


@dataclass(frozen=True)
class BlendedScorer:
    """Makes every user's profile from their history in the same way, whether they were trained on or not.

    Attributes:
        signals: By name, as in the keys of the blend's weights.
    """

    n_items: int
    signals: dict[str, Signal]
    blend: Blend

    @classmethod
    def of_one(cls, n_items: int, signal: Signal) -> Self:
        """The scorer of a signal whose only view is called ``fit``."""
        return cls(n_items, {"only": signal}, Blend({view_key("only", "fit"): Weight.always(1.0)}))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """The scorer whose ``arrays()`` these are."""
        return unpack(arrays, (cls, *_PARTS))

    def arrays(self) -> dict[str, np.ndarray]:
        """All that is needed to build this scorer again, with no objects in it."""
        return pack(self)

    @cached_property
    def items(self) -> ItemProfiles:
        """The items' side of the score."""
        vectors = [signal.vectors for signal in self.signals.values() if isinstance(signal, VectorSignal)]
        links = [signal.links for signal in self.signals.values() if isinstance(signal, LinkSignal)]
        return ItemProfiles(_joined(self.n_items, vectors), sparse.vstack(links, "csr") if links else None)

    def profiles(self, histories: Histories) -> UserProfiles:
        """The users' side of the score, for any histories."""
        return self.profiles_of(Log.of(histories, self.n_items))

    def profiles_of(self, log: Log, views: Mapping[str, Mapping[str, View]] | None = None) -> UserProfiles:
        """``profiles`` for a log. Each signal's ``views`` of it can be passed, if they are at hand."""
        vectors: list[np.ndarray] = []
        sources: list[sparse.csr_array] = []
        for name, signal in self.signals.items():
            own_views = signal.views(log) if views is None else views[name]
            weighted = (self._weighted(signal, view_key(name, role), view, log) for role, view in own_views.items())
            (vectors if isinstance(signal, VectorSignal) else sources).append(reduce(add, weighted))
        return UserProfiles(_joined(log.n_users, vectors), sparse.hstack(sources, "csr") if sources else None)

    def _weighted(self, signal: Signal, key: str, view: View, log: Log) -> View:
        weights = self.blend.user_weights(key, log)
        if self.blend.standardises:
            weights = weights * inverse(signal.spreads(view))
        return view * weights[:, None] if isinstance(view, np.ndarray) else scaled(view, rows=weights)


def _joined(n_rows: int, blocks: list[np.ndarray]) -> np.ndarray:
    return np.hstack([np.zeros((n_rows, 0), np.float32), *blocks], dtype=np.float32)
