"""Weighing signals for the order of items that were shown: least squares on the validation rows' ratings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from recbole_lcdr.scoring import Histories
from recbole_lcdr.signals.base import Signal
from recbole_lcdr.signals.blend import Blend, Weight, inverse, view_key
from recbole_lcdr.signals.correction import Corrector
from recbole_lcdr.signals.judge import Judge, Study
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.signals.simple import LoggedRatings

_PRIORS = {
    "ratings: fit": 0.2,
    "mean rating: plain": 0.05,
    "liked links: liked": 0.02,
    "features: liked": 0.03,
    "popularity: liked": 0.02,
}
# An item's mean in the log is biased for items shown at random, but not for those that the old policy shows.
_PRIORS_AMONG_LOGGED = {"mean rating: plain": 0.15, "ratings: fit": 0.02}
# As how many rows a prior counts is not known, so the fits for all of these are averaged by how well each explains.
_PRIOR_ROWS = (100, 300, 1000, 3000, 10_000)
_SHARED_VARIANCE = 0.25  # That of a factor on all the priors at once.
_CONTROL_VARIANCE = 0.1
_USER_VARIANCE = 0.25  # How much users differ in generosity, as a multiple of how much one user's rows do.
_SCALE_USERS, _SCALE_ROWS = 100, 10  # Their spread over the catalogue counts as this many rows.
_LOGGED_PRIOR_ROWS = 5.0
_NOTABLE_REPEATS = 0.005  # A smaller share of the rows does not repay a term for every logged pair.
_THIN_ROWS = 500
_FOLDS = 5


class _Design(NamedTuple):
    """A regression on standardised views. Its last column is a control, which ranks nothing."""

    keys: list[str]
    scales: np.ndarray
    raw: np.ndarray  # [rows, columns]
    pooled: np.ndarray  # The same, after ``_pooled``.
    prior: np.ndarray
    repeats: np.ndarray | None = None  # The inputs of ``logged`` for the rows that repeat a logged pair.


class ShownJudge(Judge):
    """Regresses each validation row's target on its scores.

    The weights come from the rows whose pair is not in the log. A score for a logged pair remembers its rating, and
    would earn a weight that it does not deserve for the unseen items that a list holds.

    Args:
        log: The training log.
        rows: The validation rows.
        graded: Whether their ratings count as well as their labels.
        are_randomised: If not, the old policy chose them.

    Attributes:
        corrector: If set, what corrects each item by the blend's residuals. It is made for this judge's ``log``.
        logged: If set, its weights are fitted to the rows that repeat a logged pair.
        left_out: After ``scorer``: each row's score, with its user's fold left out of all that is fitted here.
    """

    def __init__(self, log: Log, rows: Histories, graded: bool, are_randomised: bool) -> None:
        self.priors = _PRIORS if are_randomised else _PRIORS_AMONG_LOGGED
        # A few more users let the views be scaled even if there is no row.
        users = np.union1d(rows.users, np.linspace(0, log.n_users - 1, _SCALE_USERS).astype(int))
        self._users = np.searchsorted(users, rows.users)
        self.log, self._items = log.of_users(users), np.array(rows.items)
        self.corrector: Corrector | None = None
        self.logged: LoggedRatings | None = None
        self.left_out = np.zeros(len(self._users))
        logged_pairs = np.r_[self.log.users.astype(np.int64) * log.n_items + self.log.items, np.iinfo(np.int64).max]
        pairs = self._users * log.n_items + self._items
        self._entries = np.searchsorted(logged_pairs, pairs)  # Where the log has each row's pair, if it does.
        self._is_logged = logged_pairs[self._entries] == pairs
        self._sizes = np.bincount(self._users, ~self._is_logged, len(users))
        self._targets = (_standard(rows.labels) + _standard(rows.ratings)) / 2 if graded else _standard(rows.labels)
        self._pooled_targets = self._pooled(self._targets)
        generosity = self.log.user_sums(self.log.labels - log.labels.mean()) / (self.log.lengths + 5)
        self._control = _standard(generosity[self._users])

    @property
    def n_rows(self) -> int:
        """How many rows decide the weights."""
        return int(self._sizes.sum())

    @property
    def is_thin(self) -> bool:
        """Whether the rows are too few for anything but the weights, which have priors to fall back on."""
        return self.n_rows < _THIN_ROWS

    def evidence(self, studies: Sequence[Study]) -> float:
        design = self._design(studies)
        return _posterior(design.pooled, self._pooled_targets, design.prior)[1]

    def scorer(self, studies: Sequence[Study]) -> BlendedScorer:
        design, folds = self._design(studies), self._users % _FOLDS
        if self.logged is not None and self._is_logged.sum() > _NOTABLE_REPEATS * len(folds):
            design = design._replace(repeats=self.logged.inputs(self.log)[self._entries[self._is_logged]])
        for fold in range(_FOLDS):
            self.left_out[folds == fold] = self._fit(design, folds != fold)[2][folds == fold]
        weights, fitted, _ = self._fit(design, folds >= 0)
        by_key = dict(zip(design.keys, weights[:-1] * design.scales, strict=True))
        by_key |= {view_key(name, "fit"): 1.0 for name in fitted}
        signals = {study.name: study.signal for study in studies} | fitted
        return BlendedScorer(self.log.n_items, signals, Blend({key: Weight.always(w) for key, w in by_key.items()}))

    def _design(self, studies: Sequence[Study]) -> _Design:
        columns, spreads = {}, []
        for study in studies:
            for role, view in study.views.items():
                key = view_key(study.name, role)
                if key not in study.columns:
                    # Less the user's mean over the catalogue, even a user's only row says how well they are ranked.
                    scores = study.signal.pair_scores(view, self._users, self._items)
                    study.columns[key] = scores - study.signal.means(view)[self._users]
                columns[key] = study.columns[key]
                spreads.append(np.mean(study.signal.spreads(view) ** 2))
        raw = np.stack([*columns.values(), self._control], dtype=np.float32)
        pooled = np.stack([self._pooled(column) for column in raw])
        squares = np.einsum("cr,cr->c", pooled, pooled)[:-1] + _SCALE_ROWS * np.array(spreads)
        scales = inverse(np.sqrt(squares / (self.n_rows + _SCALE_ROWS)))
        factors = np.r_[scales, 1].astype(np.float32)
        prior = np.array([*(self.priors.get(key, 0.0) for key in columns), 0.0])
        return _Design(list(columns), scales, raw.T * factors, pooled.T * factors, prior)

    def _pooled(self, values: np.ndarray) -> np.ndarray:
        """Take out as much of each user's mean as their rows can tell from chance: nearly all of it if they have many.

        Least squares on such values is the generalised least squares of a model with a random offset for each user.
        Rows of logged pairs become 0.
        """
        values = np.where(self._is_logged, 0, values)
        shares = 1 - (1 + _USER_VARIANCE * self._sizes) ** -0.5
        offsets = shares * np.bincount(self._users, values, len(shares)) / self._sizes.clip(min=1)
        return np.where(self._is_logged, 0, values - offsets[self._users]).astype(np.float32)

    def _fit(self, design: _Design, used: np.ndarray) -> tuple[np.ndarray, dict[str, Signal], np.ndarray]:
        """From the rows marked ``used``: the weights, the extra signals, and the scores that they give all rows."""
        weights = _posterior(design.pooled[used], self._pooled_targets[used], design.prior)[0]
        scores, control = design.raw[:, :-1] @ weights[:-1], weights[-1] * self._control
        fitted: dict[str, Signal] = {}
        corrector, unseen = self.corrector, used & ~self._is_logged
        if corrector is not None and unseen.any():
            residuals = self._pooled(self._targets - scores - control)[unseen]
            fitted["correction"] = correction = corrector.fit(self._users[unseen], self._items[unseen], residuals)
            scores = scores + corrector.pair_scores(correction, self._users, self._items)
        if self.logged is not None and design.repeats is not None:
            gaps, kept = self._gaps(self._targets - scores - control), used[self._is_logged]
            inputs = design.repeats[kept]
            gram = inputs.T @ inputs + _LOGGED_PRIOR_ROWS * np.eye(inputs.shape[1])
            logged_weights = np.linalg.solve(gram, inputs.T @ gaps[kept])
            fitted["logged"] = replace(self.logged, weights=tuple(logged_weights))
            scores[self._is_logged] += design.repeats @ logged_weights
        return weights, fitted, scores

    def _gaps(self, residuals: np.ndarray) -> np.ndarray:
        """The residuals of the rows that repeat a logged pair, beside those of the same user's other rows."""
        sums = np.bincount(self._users, residuals * ~self._is_logged, len(self._sizes))
        return (residuals - (sums / (self._sizes + 1 / _USER_VARIANCE))[self._users])[self._is_logged]


def _posterior(inputs: np.ndarray, targets: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, float]:
    """Bayesian regression with noise of variance 1: the mean weights, and the log of the marginal likelihood."""
    errors = targets - inputs @ prior.astype(np.float32)
    gram, products = inputs.T @ inputs, inputs.T @ errors
    changes, likelihoods = [], []
    for n_rows in _PRIOR_ROWS:
        covariance = np.eye(len(prior)) / n_rows + _SHARED_VARIANCE * np.outer(prior, prior)
        covariance[-1, -1] = _CONTROL_VARIANCE
        widening = np.eye(len(prior)) + covariance @ gram
        changes.append(np.linalg.solve(widening, covariance @ products))
        likelihoods.append((products @ changes[-1] - np.linalg.slogdet(widening)[1]) / 2)
    weights = prior + softmax(likelihoods) @ changes
    return weights.astype(np.float32), float(logsumexp(likelihoods) - np.sum(errors**2, dtype=float) / 2)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(values.std(), 1e-6) if len(values) else values
