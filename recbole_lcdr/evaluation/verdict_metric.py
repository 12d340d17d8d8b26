"""The figure that verdicts are about, and each user's share in it."""

import numpy as np

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.evaluation.judge import Measurement
from recbole_lcdr.evaluation.pooled import POOLED_AUC, PooledAUC, is_thin
from recbole_lcdr.protocols.split import Protocol, Split
from recbole_lcdr.settings.run import RANKING_METRICS, RunSettings


def is_pooled(rows: Rows, protocol: Protocol) -> bool:
    """Whether these evaluation rows are a thin random bucket, which only a pooled measure can judge."""
    return protocol.trusts_validation and is_thin(rows.users) and _has_both_labels(rows)


def verdict_metric(settings: RunSettings, split: Split) -> str:
    """The pooled AUC for a thin bucket; else the stopping metric if it is a mean over users, else NDCG."""
    # The whole bucket decides, so that all its splits have the same metric.
    bucket = split.randomized if split.protocol.kind == "randomized" else split.test
    if is_pooled(bucket, split.protocol):
        return POOLED_AUC
    is_mean_over_users = settings.valid_metric.partition("@")[0] in RANKING_METRICS
    return settings.valid_metric if is_mean_over_users else f"ndcg@{settings.topk[0]}"


def scored_users(rows: Rows, metric: str) -> np.ndarray:
    """The users whom ``metric`` scores, ascending. There are none if it cannot be computed on these rows."""
    if metric == POOLED_AUC:
        return np.unique(rows.users if _has_both_labels(rows) else rows.users[:0])
    return np.unique(rows.users[rows.labels > 0])


def per_user(measured: Measurement, metric: str) -> np.ndarray:
    """A value for each of the ``scored_users``. Their mean is the metric."""
    if metric != POOLED_AUC:
        return measured.ranking.per_user(metric)
    rows, n_items = measured.judge.task.rows, len(measured.judge.item_counts) - 1
    return PooledAUC(rows.users, rows.labels, n_items).per_user(measured.row_scores, measured.scores.of_pairs)


def _has_both_labels(rows: Rows) -> bool:
    return bool(rows.labels.any() and not rows.labels.all())
