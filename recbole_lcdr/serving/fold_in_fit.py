"""Learning a ``FoldIn``: trained users, described by all or part of their history, should get back their own scores."""

from dataclasses import dataclass

import numpy as np

from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.scoring import Histories, ItemProfiles
from recbole_lcdr.serving.fold_in import (
    PRIOR_ROWS,
    Describer,
    Exposure,
    FoldIn,
    LabelModel,
    Stage,
    shown_and_liked,
    shrunk_means,
)

_SHORT_LENGTHS = (1, 3, 10, 30, 100)
_SAMPLED_USERS = 5000
_CALIBRATION_USERS = 200
_PROXY_WIDTH = 64
_TASTE_WIDTH = 32
_FREE_WIDTH = 32
_MAP_PENALTIES = 4.0 ** np.arange(-4, 6)
_PENALTY_FACTORS = 4.0 ** np.arange(-2, 4)  # Times the labels' error variance. The last all but turns the fit off.


def fit_fold_in(
    vectors: np.ndarray,
    items: ItemProfiles,
    histories: Histories,
    labels: LabelModel,
    exposures: list[Exposure],
    n_proxy_codes: int | None,
) -> FoldIn:
    """The fold-in for a trained model.

    Args:
        vectors: [users, width]: what training gave each user.
        items: The items' profiles.
        histories: The rows that those users were trained on.
        labels: What the model was trained to predict.
        exposures: Its phase one.
        n_proxy_codes: How many codes the users' features have, or None if the model does not use them.
    """
    rng = np.random.default_rng(0)
    to_scores = _square_root(items.vectors - items.vectors.mean(axis=0))
    tastes = _leading_components(vectors @ to_scores, _TASTE_WIDTH)
    shown, liked = (pairs.T.tocsr() for pairs in shown_and_liked(histories, len(items)))
    proxies = PrincipalFeatures.fit(histories.proxies, n_proxy_codes, _PROXY_WIDTH) if n_proxy_codes else None
    # An item says of a user what is typical of the users who have it.
    describer = Describer(exposures, shrunk_means(shown, tastes), shrunk_means(liked, tastes), proxies)
    own_shares = [1 / (np.diff(pairs.indptr)[:, None] + PRIOR_ROWS).astype(np.float32) for pairs in (shown, liked)]

    sample = rng.permutation(len(vectors))[:_SAMPLED_USERS]
    teacher = _Teacher(describer, labels, to_scores, own_shares, vectors[sample], tastes[sample])
    rows = histories.of_users(sample)
    usual_length = max(1, int(np.median(np.bincount(rows.users, minlength=rows.n_users))))
    short_lengths = [length for length in _SHORT_LENGTHS if 2 * length <= usual_length]
    places = _places(rows, rng)
    stages = [teacher.stage(length, rows.of_rows(places < length)) for length in short_lengths]
    stages.append(teacher.stage(usual_length, rows))
    return FoldIn(items, describer, labels, stages, teacher.linear_map(describer.of_features(rows.proxies)))


@dataclass(frozen=True)
class _Teacher:
    """Some trained users, to learn from.

    Attributes:
        to_scores: Maps a difference of vectors to one whose length is the spread of the differences in score.
        own_shares: [items, 1], for shown and for liked: the weight of one user in an item's taste.
    """

    describer: Describer
    labels: LabelModel
    to_scores: np.ndarray
    own_shares: list[np.ndarray]
    vectors: np.ndarray
    tastes: np.ndarray

    def stage(self, length: int, histories: Histories) -> Stage:
        described = self._described_as_strangers(histories)
        from_history = self.linear_map(described)
        predicted = described @ from_history
        # The directions of what is left that move scores the most, each scaled to its prior spread.
        remainder = _square_root(self.vectors - predicted).T
        strongest = np.linalg.svd(remainder @ self.to_scores)[0][:, :_FREE_WIDTH]
        free = strongest.T @ remainder
        few = np.arange(min(histories.n_users, _CALIBRATION_USERS))
        few_histories = histories.of_users(few)

        def mismatch(penalty: float) -> float:
            gaps = self.labels.refined(predicted[few], few_histories, free, penalty) - self.vectors[few]
            return np.square(gaps @ self.to_scores).sum()

        error_variance = max(np.square(self.labels.errors(predicted[few], few_histories)).mean(), 1e-3)
        return Stage(length, from_history, free, float(min(error_variance * _PENALTY_FACTORS, key=mismatch)))

    def linear_map(self, described: np.ndarray) -> np.ndarray:
        """A ridge regression of the vectors on ``described``. Generalised cross-validation chooses the penalty."""
        inputs, outputs = described[:, 1:].astype(np.float64), self.vectors.astype(np.float64)
        input_mean, output_mean = inputs.mean(axis=0), outputs.mean(axis=0)
        inputs, outputs = inputs - input_mean, outputs - output_mean
        variances, directions = np.linalg.eigh(inputs.T @ inputs)
        products = directions.T @ (inputs.T @ outputs)
        total, strengths = np.square(outputs @ self.to_scores).sum(), np.square(products @ self.to_scores).sum(axis=1)

        def expected_error(penalty: float) -> float:
            explained = strengths @ ((variances + 2 * penalty) / (variances + penalty) ** 2)
            freedom = len(inputs) - 1 - (variances / (variances + penalty)).sum()
            return (total - explained) / max(freedom, 1e-3) ** 2

        weights = directions @ (products / (variances + min(_MAP_PENALTIES, key=expected_error))[:, None])
        return np.vstack([output_mean - input_mean @ weights, weights]).astype(np.float32)

    def _described_as_strangers(self, histories: Histories) -> np.ndarray:
        """Each user is part of their items' tastes, as no new user is. Left in, that would be trusted too much."""
        pairs = shown_and_liked(histories, len(self.labels.items))
        own_parts = [shrunk_means(*both) * self.tastes for both in zip(pairs, self.own_shares, strict=True)]
        described = self.describer.of_histories(histories)
        described[:, self.describer.taste_columns] -= np.hstack(own_parts)
        return described


def _places(rows: Histories, rng: np.random.Generator) -> np.ndarray:
    """Each row's place among its user's rows: by time for every other user, and otherwise at random.

    A short history may be a newcomer's first rows, which often follow a welcome page and say little, or a sample.
    """
    users = rows.users
    times = np.zeros(len(users)) if rows.times is None else np.where(users % 2, rows.times, 0)
    order = np.lexsort((rng.random(len(users)), times, users))
    counts, places = np.bincount(users), np.empty(len(users), np.int64)
    places[order] = np.arange(len(users)) - np.repeat(np.cumsum(counts) - counts, counts)
    return places


def _leading_components(samples: np.ndarray, width: int) -> np.ndarray:
    """The samples' leading principal components, scaled together to unit total variance."""
    centred = samples - samples.mean(axis=0)
    components = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -width:]
    return components / max(float(np.sqrt(np.square(components).sum() / len(samples))), 1e-12)


def _square_root(samples: np.ndarray) -> np.ndarray:
    """R with R Rᵀ equal to the samples' second moment."""
    variances, directions = np.linalg.eigh((samples.T @ samples).astype(np.float64) / len(samples))
    return (directions * np.sqrt(variances.clip(min=0))).astype(np.float32)
