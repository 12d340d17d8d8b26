"""Ranks each user's own evaluation rows and hands the result to RecBole's ``Evaluator``."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from recbole.evaluator import Evaluator
from recbole.evaluator.collector import DataStruct
from torch import Tensor

import recbole_lcdr.bridge  # noqa: F401  (makes RecBole's metrics work on NumPy 2)
from recbole_lcdr.data.split import Rows
from recbole_lcdr.errors import DataError
from recbole_lcdr.settings.resolve import ITEM_METRICS, RANKING_METRICS


class Ranker:
    """Scores rankings of fixed rows. Users without a positive are left out; no training history is masked.

    Args:
        item_counts: Training rows per item, padding included, for the popularity and coverage metrics.
    """

    def __init__(
        self, rows: Rows, metrics: Sequence[str], topk: Sequence[int], item_counts: np.ndarray, tail_ratio: float = 0.1
    ) -> None:
        positives = np.bincount(rows.users, rows.labels).astype(np.int64)
        if not positives.any():
            raise DataError("no evaluated user has a positive row, so rankings cannot be judged.")
        self.rows, self.metrics, self.topk, self.item_counts = rows, list(metrics), list(topk), item_counts
        self.tail_ratio = tail_ratio
        self.users = np.flatnonzero(positives)
        self.positives = positives[self.users]
        kept = np.flatnonzero(positives[rows.users])
        # Ties fall in a fixed shuffle of a canonical order, so neither labels nor the file's order can favour a row.
        canonical = kept[_order((rows.pairs()[kept] << 1) + rows.labels[kept].astype(np.int64))]
        self._shuffled = canonical[np.random.default_rng(0).permutation(len(kept))]
        self._user_keys = rows.users[self._shuffled] << 32
        self._sizes = np.bincount(rows.users[kept])[self.users]
        self._starts = np.cumsum(self._sizes) - self._sizes
        ranks = np.arange(max(self.topk))
        self._is_filled = ranks < self._sizes[:, None]
        self._top_positions = np.where(self._is_filled, self._starts[:, None] + ranks, 0)

    def __call__(self, scores: Tensor | np.ndarray) -> dict[str, float]:
        """The metrics of ``scores``, which has one entry for each row."""
        scores = np.asarray(scores, dtype=np.float32)
        ranked = self._ranked(scores)
        data = self._collect(scores, ranked)
        # Rounding would hide small gains from early stopping.
        config = {"metrics": self.metrics, "topk": self.topk, "metric_decimal_place": 16, "tail_ratio": self.tail_ratio}
        return {name: float(value) for name, value in Evaluator(config).evaluate(data).items()}

    def per_user(self, scores: Tensor | np.ndarray, metric: str) -> np.ndarray:
        """The values, in the order of ``users``, whose mean is a top-k metric such as ``ndcg@5``."""
        name, _, cutoff = metric.partition("@")
        assert name in RANKING_METRICS
        formula = Evaluator({"metrics": [name], "topk": self.topk, "metric_decimal_place": 16}).metric_class[name]
        hits = self._hits(self._ranked(np.asarray(scores, dtype=np.float32)))
        arguments = (hits, self.positives) if name in ("ndcg", "recall", "map") else (hits,)
        return formula.metric_info(*arguments)[:, int(cutoff) - 1].astype(float)

    def _ranked(self, scores: np.ndarray) -> np.ndarray:
        """Row positions by user, then by falling score."""
        # A float's bits, so flipped, order as the float does: one radix sort then replaces two comparison sorts.
        bits = (scores[self._shuffled] + np.float32(0)).view(np.int32)
        return self._shuffled[_order(self._user_keys - (bits ^ ((bits >> 31) & 0x7FFFFFFF)))]

    def _hits(self, ranked: np.ndarray) -> np.ndarray:
        return (self.rows.labels[ranked[self._top_positions]] > 0) & self._is_filled

    def _collect(self, scores: np.ndarray, ranked: np.ndarray) -> DataStruct:
        fields: dict[str, Any] = {"rec.topk": torch.from_numpy(np.c_[self._hits(ranked), self.positives])}
        if {"auc", "gauc"} & {*self.metrics} and (self._sizes == self.positives).all():
            raise DataError("AUC needs a user with both a positive and a negative row. Remove it from metrics.")
        if "auc" in self.metrics:
            fields["rec.score"] = torch.tensor(scores[:, None])
            fields["data.label"] = torch.tensor(self.rows.labels[:, None])
        if "gauc" in self.metrics:
            fields["rec.meanrank"] = self._rank_sums(scores, ranked)
        if {*ITEM_METRICS} & {*self.metrics}:
            full_lists = self._top_positions[self._is_filled[:, -1]]
            if not len(full_lists):
                raise DataError(f"coverage and popularity metrics need users with {max(self.topk)} rows. Lower topk.")
            fields["rec.items"] = torch.from_numpy(self.rows.items[ranked[full_lists]])
            fields["data.num_items"] = len(self.item_counts) - 1
            fields["data.count_items"] = {item: count for item, count in enumerate(self.item_counts) if count}
        data = DataStruct()
        for name, value in fields.items():
            data.set(name, value)
        return data

    def _rank_sums(self, scores: np.ndarray, ranked: np.ndarray) -> Tensor:
        """For GAUC: each user's summed rank of positives (ties share their mean rank), rows and positives."""
        is_new = np.r_[True, (np.diff(scores[ranked]) != 0) | (np.diff(self.rows.users[ranked]) != 0)]
        ties = np.cumsum(is_new) - 1
        ranks = np.arange(len(ranked)) + 1 - np.repeat(self._starts, self._sizes)
        mean_ranks = (np.bincount(ties, ranks) / np.bincount(ties))[ties]
        sums = np.add.reduceat(mean_ranks * self.rows.labels[ranked], self._starts)
        return torch.from_numpy(np.c_[sums, self._sizes, self.positives][self._sizes > self.positives])


def _order(keys: np.ndarray) -> np.ndarray:
    return torch.from_numpy(keys).argsort(stable=True).numpy()
