"""From a ranking to figures, through RecBole's own metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from recbole.evaluator import Evaluator
from recbole.evaluator.collector import DataStruct

from recbole_lcdr.bridge.patches import restore_numpy_aliases
from recbole_lcdr.errors import DataError
from recbole_lcdr.settings.run import ERROR_METRICS, ITEM_METRICS, RANKING_METRICS

ROW_METRICS = ["auc", *ERROR_METRICS]  # They compare each row's score with its label, and rank nothing.
_ALL_DECIMALS = 16  # Rounding would hide small gains from early stopping.

restore_numpy_aliases()


@dataclass(frozen=True)
class Ranking:
    """The best items of each user who has a like.

    Attributes:
        users: Those users, ascending.
        lists: [users, places] of items; 0 where a list is short.
        hits: [users, places]: whether the item there is liked.
        n_likes: Each user's number of likes.
        like_ranks: For GAUC, each user's summed rank of likes, in which ties share their mean rank.
        n_candidates: For GAUC, how many items each user's likes were ranked among.
    """

    users: np.ndarray
    lists: np.ndarray
    hits: np.ndarray
    n_likes: np.ndarray
    like_ranks: np.ndarray | None = None
    n_candidates: np.ndarray | None = None

    def per_user(self, metric: str) -> np.ndarray:
        """The values, in the order of ``users``, whose mean is a top-k metric such as ``ndcg@5``."""
        name, _, cutoff = metric.partition("@")
        assert name in RANKING_METRICS
        formula = _evaluator([name], [int(cutoff)]).metric_class[name]
        arguments = (self.hits, self.n_likes) if name in ("ndcg", "recall", "map") else (self.hits,)
        return formula.metric_info(*arguments)[:, int(cutoff) - 1].astype(float)

    def figures(
        self, metrics: Sequence[str], topk: Sequence[int], item_counts: np.ndarray, tail_ratio: float
    ) -> dict[str, float]:
        """The metrics at each cut-off.

        Args:
            metrics: Names in lower case; none of ``ROW_METRICS``.
            topk: The cut-offs.
            item_counts: Training rows per item, padding included, for the popularity and coverage metrics.
            tail_ratio: RecBole's definition of the tail.
        """
        fields: dict[str, Any] = {"rec.topk": torch.from_numpy(np.c_[self.hits, self.n_likes])}
        if "gauc" in metrics:
            assert self.like_ranks is not None and self.n_candidates is not None
            has_dislike = self.n_candidates > self.n_likes
            _require_dislikes(has_dislike.any())
            table = np.c_[self.like_ranks, self.n_candidates, self.n_likes]
            fields["rec.meanrank"] = torch.from_numpy(table[has_dislike])
        if {*ITEM_METRICS} & {*metrics}:
            full_lists = self.lists[self.lists[:, -1] > 0]
            if not len(full_lists):
                raise DataError(f"coverage and popularity metrics need users with {max(topk)} rows. Lower topk.")
            fields["rec.items"] = torch.from_numpy(full_lists)
            fields["data.num_items"] = len(item_counts) - 1
            fields["data.count_items"] = {item: count for item, count in enumerate(item_counts) if count}
        return _evaluate(_evaluator(metrics, topk, tail_ratio), fields)


def row_figures(metrics: Sequence[str], scores: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Those of ``ROW_METRICS`` that are asked for."""
    if "auc" in metrics:
        _require_dislikes(not labels.all())
    fields = {"rec.score": torch.tensor(scores[:, None]).double(), "data.label": torch.tensor(labels[:, None]).double()}
    # RecBole has no MSE of its own.
    figures = _evaluate(_evaluator({"rmse" if name == "mse" else name for name in metrics}, [1]), fields)
    return {name: figures["rmse"] ** 2 if name == "mse" else figures[name] for name in metrics}


def _evaluator(metrics: Any, topk: Sequence[int], tail_ratio: float = 0.1) -> Evaluator:
    config = {"metrics": metrics, "topk": list(topk), "metric_decimal_place": _ALL_DECIMALS, "tail_ratio": tail_ratio}
    return Evaluator(config)


def _evaluate(evaluator: Evaluator, fields: dict[str, Any]) -> dict[str, float]:
    collected = DataStruct()
    for name, value in fields.items():
        collected.set(name, value)
    return {name: float(value) for name, value in evaluator.evaluate(collected).items()}


def _require_dislikes(has_any: bool | np.bool_) -> None:
    if not has_any:
        raise DataError("AUC needs a user with both a positive and a negative row. Remove it from metrics.")
