"""Fitting each signal to a log. The search keeps how it made a signal, so that it can make it again from more rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.signals.base import Signal, scaled
from recbole_lcdr.signals.blocks import Block, item_blocks
from recbole_lcdr.signals.exposure import ExposureLogit
from recbole_lcdr.signals.factors import FactorSettings, ImplicitFactors
from recbole_lcdr.signals.links import Links, ease_links, next_item_links, shared_user_links
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.ratings import RatingFits, RidgeFit, RidgeSettings, Sides
from recbole_lcdr.signals.roles import TIMED_ROLES
from recbole_lcdr.signals.simple import FeatureAffinity, ItemStatistics, SimilarUsers
from recbole_lcdr.signals.spectrum import Communities, leading_directions

_COMMUNITY_WIDTH = 17
_FACTOR_SWEEPS = 3
_SMALLEST_BLOCK = 1024
_NOTABLE_REPEATS = 1.02  # Rows per pair.
_FEWEST_LINKS, _MOST_LINKS = 50, 400


@dataclass(frozen=True)
class Options:
    """The settings of LCDRPlus that the search reads."""

    embedding_size: int
    ridge_sweeps: int
    use_graded_ratings: bool
    use_popularity: bool
    use_item_correction: bool
    use_logged_ratings: bool
    use_item_links: bool
    use_implicit_factors: bool


@dataclass(frozen=True)
class Effort:
    """What item-to-item links may cost.

    Attributes:
        work: The number of items times the squared size of a block.
        n_links: In all, for one signal.
    """

    work: float
    n_links: int


@dataclass(frozen=True)
class Materials:
    """All that signals are made from.

    Attributes:
        item_features: [items, width] centred components; of width 0 if there are none.
        user_features: How to read the log's proxies, if there are any.
        phase_one: Runs LCDR's phase one on the log, if that is allowed.
    """

    log: Log
    item_features: np.ndarray
    user_features: PrincipalFeatures | None
    phase_one: Callable[[], ExposureLogit] | None


class Workshop:
    """Makes signals from ``materials``, and works out once what several of them share."""

    def __init__(self, materials: Materials, options: Options, effort: Effort) -> None:
        self.materials, self.log, self.options, self.effort = materials, materials.log, options, effort
        self._sides: dict[bool, Sides] = {}

    @cached_property
    def is_graded(self) -> bool:
        """Whether ratings may be used, and say more than the labels do."""
        unmerged = self.log.ratings[self.log.repeats == 1]
        return self.options.use_graded_ratings and len(np.unique(unmerged)) > 2

    @property
    def graded(self) -> float:
        """The rating's usual share of a target."""
        return RidgeSettings.graded * self.is_graded

    @property
    def usual_ridge(self) -> RidgeSettings:
        """Where a search starts. Mere likes need unseen items as dislikes, with as much weight in all."""
        if self.log.likes_only:
            return RidgeSettings(factors=3.0, background=1.0, level=-1.0, graded=0.0)
        return RidgeSettings(graded=self.graded)

    @cached_property
    def roles(self) -> tuple[str, ...]:
        """The roles that this log can tell apart."""
        log, roles = self.log, ["liked"]
        if not log.likes_only:
            roles.append("shown")
        if self.is_graded or not log.likes_only:
            roles.append("rated" if self.is_graded else "preferred")
        if log.repeats.mean() > _NOTABLE_REPEATS:
            roles.append("repeated")
        if log.times is not None:
            roles += [role for role in TIMED_ROLES if role != "recent" or not log.likes_only]
        return tuple(roles)

    @cached_property
    def communities(self) -> Communities:
        return Communities.fit(leading_directions(self.log.shown, _COMMUNITY_WIDTH))

    @cached_property
    def exposure(self) -> ExposureLogit:
        assert self.materials.phase_one is not None
        return self.materials.phase_one()

    def popularity(self) -> Signal:
        return ItemStatistics.popularity(self.log)

    def mean_ratings(self) -> Signal:
        return ItemStatistics.mean_ratings(self.log, self.graded, self.materials.item_features)

    def features(self) -> Signal:
        return FeatureAffinity(self.materials.item_features, tuple(role for role in self.roles if role != "latest"))

    def similar_users(self) -> Signal:
        assert self.materials.user_features is not None
        return SimilarUsers.fit(self.log, self.materials.user_features)

    def links(self, liked_only: bool, strength: float = 1.0) -> Signal:
        """EASE with a penalty that grows with an item's popularity, as dropout's would; ``strength`` scales it."""
        matrix = self.log.liked if liked_only else self.log.shown
        counts = matrix.sum(axis=0)
        links = ease_links(matrix, strength * (40 + 3 * counts), self._blocks, self._links_per_item)
        # That penalty also mutes what a popular item says about its user, which this gives back in part.
        return Links(scaled(links, rows=(counts + 1) ** 0.2), self.roles)

    def shared_users(self) -> Signal:
        roles = tuple(role for role in self.roles if role in ("liked", "shown", "recently liked"))
        return Links(shared_user_links(self.log, self._links_per_item), roles)

    def next_items(self, window: int) -> Signal:
        return Links(next_item_links(self.log, window, self._links_per_item), ("latest", "recent"))

    def factors(self, liked_only: bool, strength: float = 1.0) -> Signal:
        """Implicit factors; ``strength`` scales their penalty."""
        settings = FactorSettings.suited_to(self.log, liked_only, _FACTOR_SWEEPS)
        return ImplicitFactors.fit(self.log, replace(settings, penalty=strength * settings.penalty))

    def small_communities(self) -> Signal:
        """As many directions of the graph as there are implicit factors."""
        width = FactorSettings.suited_to(self.log, False, _FACTOR_SWEEPS).width
        return Communities.fit(leading_directions(self.log.shown, width, steps=4))

    def rating_fit(self, settings: RidgeSettings, confounded: bool, near: RidgeFit | None, seed: int) -> RidgeFit:
        """One ridge fit. Starting ``near`` another lets a few sweeps converge; the noise revives its dead factors."""
        shape = self.log.n_items, self.options.embedding_size
        start = 0.1 * np.random.default_rng(seed).standard_normal(shape, np.float32) + (near.factors if near else 0)
        return RidgeFit.fit(self.log, self.sides(confounded), settings, start, self.options.ridge_sweeps)

    def ratings(self, all_settings: Sequence[RidgeSettings], confounded: bool) -> Signal:
        """The mean of one ridge fit for each of ``all_settings``."""
        fits = [self.rating_fit(settings, confounded, None, seed) for seed, settings in enumerate(all_settings)]
        return RatingFits(self.sides(confounded), fits)

    def usual_ratings(self) -> Signal:
        return self.ratings([self.usual_ridge], confounded=False)

    def sides(self, confounded: bool) -> Sides:
        """A user's traits are their confounder, or else their place in the graph."""
        if confounded not in self._sides:
            stand_in = self.communities if self.options.use_implicit_factors else None
            source = self.exposure if confounded else stand_in
            self._sides[confounded] = Sides.of(self.log, source, self.materials.item_features)
        return self._sides[confounded]

    @cached_property
    def _blocks(self) -> list[Block]:
        return item_blocks(self.log.shown, max(_SMALLEST_BLOCK, int((self.effort.work / self.log.n_items) ** 0.5)))

    @property
    def _links_per_item(self) -> int:
        return int(np.clip(self.effort.n_links // self.log.n_items, _FEWEST_LINKS, _MOST_LINKS))
