"""What randomised rows say that no signal from the log does."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.signals.base import VectorSignal
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.spectrum import Communities

_PRIOR_VARIANCES = np.logspace(-3, 2, 21)  # As multiples of a typical estimate's squared standard error.
_PRIOR_PAIRS = 10
_LEAST_EVIDENCE = 2.0  # Effects that raise the log-likelihood by less than this are taken for noise.


@dataclass(frozen=True)
class Correction(VectorSignal):
    """An offset for each item, and how it changes with the user's traits.

    Attributes:
        vectors: [items, 1 + traits].
        communities: What places a user in the graph, if anything does.
    """

    vectors: np.ndarray
    communities: Communities | None

    def views(self, log: Log) -> dict[str, np.ndarray]:
        return {"fit": np.pad(_traits(log, self.communities), ((0, 0), (1, 0)), constant_values=1)}


class Corrector:
    """Fits corrections to the residuals of some users' rows.

    Args:
        log: Those users' histories.
        descriptors: [items, any]: what items that need the same correction may have in common.
    """

    def __init__(self, log: Log, descriptors: np.ndarray, communities: Communities | None) -> None:
        self.communities, self.n_items = communities, log.n_items
        self.traits = _traits(log, communities)
        self.centre, spreads = self.traits.mean(axis=0), self.traits.std(axis=0).clip(min=1e-3)
        self.to_axes = _principal_axes((self.traits - self.centre) / spreads) / spreads[:, None]
        self.user_axes = (self.traits - self.centre) @ self.to_axes
        centred = descriptors - descriptors.mean(axis=0)
        self.item_axes = centred @ _principal_axes(centred)

    def fit(self, users: np.ndarray, items: np.ndarray, residuals: np.ndarray) -> Correction:
        """Three kinds of effect in turn, each shrunk by how much its members really differ."""
        noise = max(float(np.mean(residuals**2)), 1e-9)
        counts, sums = np.bincount(items, minlength=self.n_items), np.bincount(items, residuals, self.n_items)
        # An item's rows share its own offset, so they say less about its descriptors than as many unrelated rows.
        worth = 1 / (1 + counts * prior_variance(sums, counts, noise) / noise)
        described = self.item_axes @ _shrunk(
            self.item_axes.T @ (worth * sums), (worth * counts) @ self.item_axes**2, noise
        )
        offsets = described + _shrunk(sums - counts * described, counts, noise)

        left = csr_array(((residuals - offsets[items]).astype(np.float32), (users, items)), self._shape)
        products = (left.T @ self.user_axes).T @ self.item_axes
        user_squares = np.bincount(users, minlength=len(self.user_axes)) @ self.user_axes**2
        sizes = np.outer(user_squares, counts @ self.item_axes**2) / len(users)
        slopes = self.item_axes @ (self.to_axes @ _shrunk(products, sizes, noise)).T
        return Correction(np.c_[offsets - slopes @ self.centre, slopes].astype(np.float32), self.communities)

    def pair_scores(self, correction: Correction, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The correction of each listed pair."""
        return correction.pair_scores(np.pad(self.traits, ((0, 0), (1, 0)), constant_values=1), users, items)

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.traits), self.n_items


def log_descriptors(log: Log, communities: Communities | None) -> np.ndarray:
    """[items, any]: each item's popularity, like rate, audience and place in the graph."""
    counts = log.item_sums()
    activity, generosity = _traits(log, None).T
    values = log.labels, activity[log.users], generosity[log.users]
    means = [log.item_sums(column - column.mean()) / (counts + _PRIOR_PAIRS) for column in values]
    statistics = as_descriptors(np.column_stack([np.log1p(counts), *means]))
    return statistics if communities is None else np.hstack([statistics, communities.vectors])


def as_descriptors(columns: np.ndarray) -> np.ndarray:
    """``columns`` with equal spreads and about the total variance of one categorical feature."""
    spreads = columns.std(axis=0).clip(min=1e-3) * (2 * columns.shape[1]) ** 0.5
    return ((columns - columns.mean(axis=0)) / spreads).astype(np.float32)


def prior_variance(products: np.ndarray, sizes: np.ndarray, noise: float) -> float:
    """The variance of some unrelated effects that makes the data likeliest; 0 unless they clearly exist.

    Args:
        products: For each effect, its column of the design times the residuals.
        sizes: That column's sum of squares.
        noise: The variance of one residual.
    """
    products, sizes = products[sizes > 1e-9], sizes[sizes > 1e-9]
    if not len(sizes):
        return 0.0
    variances = _PRIOR_VARIANCES * noise / sizes.mean()
    widening = 1 + np.outer(variances, sizes / noise)
    evidence = 0.5 * ((1 - 1 / widening) @ (products**2 / sizes / noise) - np.log(widening).sum(axis=1))
    return float(variances[evidence.argmax()]) if evidence.max() > _LEAST_EVIDENCE else 0.0


def _shrunk(products: np.ndarray, sizes: np.ndarray, noise: float) -> np.ndarray:
    """The effects' posterior means."""
    variance = prior_variance(products, sizes, noise)
    return variance * products / (variance * sizes + noise)


def _traits(log: Log, communities: Communities | None) -> np.ndarray:
    """[users, traits]: how active and how easily pleased each user is, and their place in the graph."""
    like_rates = (log.user_sums(log.labels) + 2) / (log.lengths + 4)
    places = [] if communities is None else [communities.traits(log)]
    return np.column_stack([np.log1p(log.lengths), like_rates, *places]).astype(np.float32)


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    """The rotation after which the columns are uncorrelated."""
    return np.linalg.eigh(centred.T @ centred)[1]
