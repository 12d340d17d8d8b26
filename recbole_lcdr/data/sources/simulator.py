"""A simulated log with a known confounder. Its cost follows the number of rows, not users x items."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recbole_lcdr.data.tables import MAX_ROWS, Tables, numbered_rows
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.data import SimulatorSettings

_CLASSES = 5
_CHUNK_ROWS = 2**19


@dataclass
class World:
    """Who the users and items are. Matrices have a row for each user or item."""

    classes: np.ndarray
    confounder: np.ndarray
    exposure_loadings: np.ndarray  # The confounder's effect on each item's exposure logit...
    rating_loadings: np.ndarray  # ...and on its rating.
    negative_slope: float
    taste: np.ndarray
    traits: np.ndarray
    quality: np.ndarray
    rating_noise: float


def simulate(settings: SimulatorSettings) -> Tables:
    """A log, randomised rows, one feature of each user and item, and the true confounder."""
    n_users, n_items, n_random = settings.sim_users, settings.sim_items, settings.sim_random_items
    if n_users * (n_items * settings.sim_density + n_random) > MAX_ROWS:
        raise ConfigError(f"the simulation would pass the limit of {MAX_ROWS:,} rows. Lower sim_density or sim_users.")
    if n_random > n_items:
        raise ConfigError(f"sim_random_items is {n_random}, but there are only {n_items} items.")
    # Separate streams, so that turning one knob leaves the rest of the world as it was.
    world_rng, log_rng, random_rng, proxy_rng, link_rng = np.random.default_rng(settings.sim_seed).spawn(5)
    world = (_idcf_world if settings.sim_preset == "idcf" else _standard_world)(world_rng, n_users, n_items)
    appeal = 0.6 * (world.quality - world.quality.mean()) / world.quality.std() + 0.8 * link_rng.normal(size=n_items)
    if settings.sim_exposure == "ignores":
        world.exposure_loadings, appeal = link_rng.permutation(world.exposure_loadings), link_rng.permutation(appeal)
    elif settings.sim_exposure == "opposes":
        world.exposure_loadings, appeal = -world.exposure_loadings, -appeal
    world.rating_loadings = world.rating_loadings * settings.sim_confounding

    everywhere = _affinity(
        world, world_rng.integers(n_users, size=10**5), world_rng.integers(n_items, size=10**5), world_rng
    )
    low, high = np.quantile(everywhere, [0.05, 0.95])

    def rated(users: np.ndarray, items: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        chunks = (slice(start, start + _CHUNK_ROWS) for start in range(0, len(users) + 1, _CHUNK_ROWS))
        affinity = np.concatenate([_affinity(world, users[chunk], items[chunk], rng) for chunk in chunks])
        return numbered_rows(users, items, np.clip(np.ceil(5 * (affinity - low) / (high - low)), 1, 5))

    log = rated(*_exposed_pairs(world, np.exp(settings.sim_popularity_skew * appeal), settings, log_rng), log_rng)
    randomized = rated(*_random_pairs(n_users, n_items, n_random, random_rng), random_rng) if n_random else None
    is_redrawn = proxy_rng.random(n_users) < settings.sim_proxy_noise
    proxy = np.where(is_redrawn, proxy_rng.integers(_CLASSES, size=n_users), world.classes)
    user_ids, item_ids = pd.RangeIndex(n_users).astype(str), pd.RangeIndex(n_items).astype(str)
    return Tables(
        log,
        randomized,
        users=pd.DataFrame({"segment": proxy.astype(str)}, user_ids),
        items=pd.DataFrame({"genre": world.traits.argmax(axis=1).astype(str)}, item_ids),
        threshold=4,
        confounder=pd.DataFrame(world.confounder, user_ids, ["z0", "z1"]),
    )


def _standard_world(rng: np.random.Generator, n_users: int, n_items: int) -> World:
    classes = rng.integers(_CLASSES, size=n_users)
    angles = 2 * np.pi * (np.arange(_CLASSES) / _CLASSES + rng.random())
    means, spreads = 1.2 * np.c_[np.cos(angles), np.sin(angles)], rng.uniform(0.25, 0.8, (_CLASSES, 2))
    loadings = rng.normal(size=(n_items, 2))
    return World(
        classes=classes,
        confounder=rng.normal(means[classes], spreads[classes]),
        exposure_loadings=1.5 * loadings,
        rating_loadings=0.7 * loadings,
        negative_slope=1.0,
        taste=rng.normal(size=(n_users, 4)),
        traits=0.5 * rng.normal(size=(n_items, 4)),
        quality=0.7 * rng.normal(size=n_items),
        rating_noise=1.0,
    )


def _idcf_world(rng: np.random.Generator, n_users: int, n_items: int) -> World:
    """The synthetic experiment of Zhang et al. (2023)."""
    classes = rng.integers(_CLASSES, size=n_users)
    means, variances = rng.uniform(-10, 10, (_CLASSES, 2)), rng.uniform(1, 5, (_CLASSES, 2))
    loadings = rng.random((n_items, 2))
    return World(
        classes=classes,
        confounder=rng.normal(means[classes], np.sqrt(variances[classes])),
        exposure_loadings=loadings @ (0.3 * rng.random((2, 2))).T,
        rating_loadings=2 * loadings,
        negative_slope=0.2,
        taste=rng.random((n_users, 16)),
        traits=rng.normal(0, 5, (n_items, 16)),
        quality=rng.uniform(0, 3, n_items),
        rating_noise=10.0,
    )


def _affinity(world: World, users: np.ndarray, items: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (
        np.einsum("ij,ij->i", world.taste[users], world.traits[items])
        + np.einsum("ij,ij->i", world.confounder[users], world.rating_loadings[items])
        + world.quality[items]
        + world.rating_noise * rng.normal(size=len(users))
    )


def _exposed_pairs(
    world: World, popularity: np.ndarray, settings: SimulatorSettings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Offer each pair with a chance that follows popularity, then accept it with σ(exposure logit)."""
    n_users, n_items = len(world.classes), len(popularity)
    # Poisson draws with repeats removed are independent Bernoulli draws with this chance.
    rates = -np.log1p(-np.minimum(2 * settings.sim_density * popularity / popularity.mean(), 0.95))
    users_per_chunk = max(1, int(_CHUNK_ROWS / rates.sum()))
    kept = []
    for first in range(0, n_users, users_per_chunk):
        size = min(users_per_chunk, n_users - first)
        items = np.repeat(np.arange(n_items), rng.poisson(rates * size))
        pairs = np.sort((first + rng.integers(size, size=len(items))) * n_items + items)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        logits = np.einsum("ij,ij->i", world.confounder[pairs // n_items], world.exposure_loadings[pairs % n_items])
        logits = np.maximum(logits, world.negative_slope * logits)
        logits += settings.sim_exposure_noise * rng.normal(size=len(pairs))
        kept.append(pairs[rng.logistic(size=len(pairs)) < logits])
    return np.divmod(np.concatenate(kept), n_items)


def _random_pairs(n_users: int, n_items: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """``count`` distinct items for each user, by Floyd's algorithm."""
    items = np.empty((n_users, count), np.int64)
    for taken, last in enumerate(range(n_items - count, n_items)):
        drawn = rng.integers(last + 1, size=n_users)
        items[:, taken] = np.where((items[:, :taken] == drawn[:, None]).any(axis=1), last, drawn)
    return np.repeat(np.arange(n_users), count), items.ravel()
