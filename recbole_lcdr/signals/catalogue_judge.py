"""Weighing signals for lists from the whole catalogue, by each user's best candidates."""

from collections.abc import Sequence

import numpy as np

from recbole_lcdr.cores import n_cores
from recbole_lcdr.signals.blend import Blend, Weight, inverse, longness, view_key
from recbole_lcdr.signals.contests import Contests, best_weights, centred, softmax_fit
from recbole_lcdr.signals.judge import Judge, Study
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.roles import TIMED_ROLES
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.top_k import top_k

_PRIORS = {
    "liked links: liked": 0.4,
    "liked links: recently liked": 0.2,
    "next items: recent": 0.2,
    "shown factors: fit": 0.2,
    "popularity: liked": 0.1,
}
_WITHOUT_HISTORY = {"popularity: liked": 1.0, "similar users: fit": 0.3, "mean rating: plain": 0.1}
_MOST_USERS, _MOST_SHORTENED, _LONGEST_SHORTENED = 2500, 500, 20
_SHORTENED_WEIGHT = 0.25
_CANDIDATES, _LEADERS, _RATED = 100, 20, 16
_RATED_WEIGHT = 0.3


class CatalogueJudge(Judge):
    """Asks that a user's held-out likes top their list.

    Two things are added. Some users stand in again with only their latest few pairs, so that short histories get
    weights of their own. And held-out likes must also beat held-out dislikes, since an item that the log would have
    shown is not thereby one that the user likes.

    Args:
        log: The training log.
        held_out: The same users' validation pairs.
    """

    priors = _PRIORS

    def __init__(self, log: Log, held_out: Log) -> None:
        rng = np.random.default_rng(0)
        users = rng.permutation(np.flatnonzero((held_out.user_sums(held_out.labels) > 0) & (log.lengths > 0)))
        whole, shortened = users[:_MOST_USERS], users[:_MOST_SHORTENED]
        cases = np.r_[whole, shortened]
        limits = np.r_[log.lengths[whole], (_LONGEST_SHORTENED ** rng.random(len(shortened))).round()]
        histories = log.of_users(cases)
        self.log = histories.where(histories.later < limits[histories.users])
        self._shortest, self._typical = map(float, np.percentile(log.lengths[log.lengths > 0], [5, 50]))
        self._hidden, self._held_out = histories.shown, held_out.of_users(cases)
        n_likes = self._held_out.user_sums(self._held_out.labels > 0)
        self._like_weights = np.where(np.arange(len(cases)) < len(whole), 1, _SHORTENED_WEIGHT) / np.sqrt(n_likes)
        self._like_weights *= n_likes.sum() / max(n_likes @ self._like_weights, 1)
        self._contests: list[Contests] = []
        self._former_leaders = np.zeros((len(cases), 0), int)

    @property
    def wants_more_users(self) -> bool:
        """Whether more validation users would make the weights noticeably surer."""
        return self.log.n_users < _MOST_USERS

    def renew_candidates(self, studies: Sequence[Study]) -> None:
        """Take each user's candidates from the best blend so far; at first, from the priors.

        The leaders of earlier blends stay among them. Otherwise the next fit would forget why it had demoted them.
        """
        if not self.log.n_users:
            return
        scorer = self.scorer(studies)
        profiles = scorer.profiles_of(self.log, {study.name: study.views for study in studies})
        best = top_k(profiles, scorer.items, self._hidden, _CANDIDATES, n_cores())
        items = np.hstack([best.items, self._former_leaders])
        self._former_leaders = np.hstack([best.items[:, :_LEADERS], self._former_leaders])
        cases = np.repeat(np.arange(len(items)), items.shape[1])
        is_hidden, is_liked = (
            pairs[cases, items.ravel()].reshape(items.shape) > 0 for pairs in (self._hidden, self._held_out.liked)
        )
        contests = self._decided(items, ~is_hidden & ~_is_repeat(items), is_liked, 1.0), self._rated()
        self._contests = [contest for contest in contests if len(contest.cases)]
        for study in studies:
            study.columns.clear()

    def evidence(self, studies: Sequence[Study]) -> float:
        if not self._contests:
            return 0.0
        columns = self._columns(studies)
        return softmax_fit(self._features(columns)[0], self._contests, self._prior(columns))[1]

    def scorer(self, studies: Sequence[Study]) -> BlendedScorer:
        keys = [view_key(study.name, role) for study in studies for role in study.views]
        timed = untimed = {key: (self.priors.get(key, 0.0),) * 2 for key in keys}
        if self._contests:
            columns = self._columns(studies)
            timed = untimed = self._fit(columns)
            if self.log.times is not None:
                untimed = self._fit({key: columns[key] for key in keys if not key.endswith(TIMED_ROLES)})
        weights = {key: Weight(timed[key], untimed.get(key, (0, 0)), _WITHOUT_HISTORY.get(key, 0)) for key in keys}
        signals = {study.name: study.signal for study in studies}
        return BlendedScorer(self.log.n_items, signals, Blend(weights, True, self._typical, self._shortest))

    def _rated(self) -> Contests:
        """Each history's latest held-out pairs, liked or not."""
        latest = self._held_out.later < _RATED
        places = self._held_out.users[latest], self._held_out.later[latest]
        items, labels = np.zeros((self.log.n_users, _RATED), int), np.full((self.log.n_users, _RATED), -1.0)
        items[places], labels[places] = self._held_out.items[latest], self._held_out.labels[latest]
        return self._decided(items, labels >= 0, labels > 0, _RATED_WEIGHT)

    def _decided(self, items: np.ndarray, is_filled: np.ndarray, is_liked: np.ndarray, weight: float) -> Contests:
        """Only a contest with both a winner and a loser says anything."""
        is_liked = is_liked & is_filled
        cases = np.flatnonzero(is_liked.any(axis=1) & (is_filled & ~is_liked).any(axis=1))
        wins = (weight * self._like_weights[cases, None] * is_liked[cases]).astype(np.float32)
        return Contests(cases, items[cases], is_filled[cases], wins)

    def _columns(self, studies: Sequence[Study]) -> dict[str, np.ndarray]:
        """Each view's standardised scores for the places of all contests, end to end."""
        cases = np.concatenate([np.repeat(contest.cases, contest.items.shape[1]) for contest in self._contests])
        items = np.concatenate([contest.items.ravel() for contest in self._contests])
        for study in studies:
            for role, view in () if study.columns else study.views.items():
                scores = study.signal.pair_scores(view, cases, items) * inverse(study.signal.spreads(view))[cases]
                study.columns[view_key(study.name, role)] = scores.astype(np.float32)
        return {key: column for study in studies for key, column in study.columns.items()}

    def _fit(self, columns: dict[str, np.ndarray]) -> dict[str, tuple[float, float]]:
        """Each view's weights for the shortest and the longest history."""
        features, scales = self._features(columns)
        level, tilt = best_weights(features, self._contests, self._prior(columns)).reshape(2, -1) * scales
        return dict(zip(columns, zip(level - tilt, level + tilt, strict=True), strict=True))

    def _prior(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        return np.r_[[self.priors.get(key, 0.0) for key in columns], np.zeros(len(columns))]

    def _features(self, columns: dict[str, np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
        """A [features, cases, places] table for each kind of contest, and the factor that standardised each view."""
        sizes = np.cumsum([contest.items.size for contest in self._contests])
        parts = np.split(np.stack(list(columns.values())), sizes[:-1], axis=1)
        tables = [centred(part, contest) for part, contest in zip(parts, self._contests, strict=True)]
        scales = inverse(tables[0].reshape(len(columns), -1).std(axis=1))
        # The second half of the features is the first, tilted by the history's length.
        tilts = longness(self.log.lengths, self._typical).astype(np.float32) - 0.5
        features = []
        for table, contest in zip(tables, self._contests, strict=True):
            table *= scales[:, None, None]
            features.append(np.concatenate([table, table * (2 * tilts[contest.cases, None])]))
        return features, scales


def _is_repeat(items: np.ndarray) -> np.ndarray:
    """Which places of [cases, places] hold an item that another place of that case already stands for."""
    order = np.argsort(items, axis=1)
    is_repeat = np.empty(items.shape, bool)
    np.put_along_axis(is_repeat, order, np.diff(np.take_along_axis(items, order, axis=1), prepend=-1) == 0, axis=1)
    return is_repeat
