"""A task's figures, whatever its likes are ranked among."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recbole_lcdr.evaluation.catalogue import CatalogueRanker
from recbole_lcdr.evaluation.metrics import ROW_METRICS, Ranking, row_figures
from recbole_lcdr.evaluation.ranking import RowRanker
from recbole_lcdr.evaluation.scores import Scores
from recbole_lcdr.protocols.split import Task
from recbole_lcdr.settings.run import ERROR_METRICS, RunSettings


class Judge:
    """Measures one set of scores after another on a fixed task.

    Args:
        task: The rows, and what they are ranked among.
        settings: The metrics and cut-offs.
        item_counts: Training rows per item, padding included.
    """

    def __init__(self, task: Task, settings: RunSettings, item_counts: np.ndarray) -> None:
        self.task, self.settings, self.item_counts = task, settings, item_counts

    @cached_property
    def ranker(self) -> CatalogueRanker | RowRanker:
        """Made on first use, because some metrics rank nothing."""
        n_places = max(self.settings.topk)
        if self.task.candidates == "catalogue":
            return CatalogueRanker(self.task.rows, self.task.hidden, len(self.item_counts) - 1, n_places)
        return RowRanker(self.task.rows, n_places)

    def measure(self, scores: Scores, row_scores: np.ndarray | None = None) -> "Measurement":
        """Nothing is computed until it is read, so the scores must not change before that.

        Args:
            scores: What is judged.
            row_scores: The scores of the task's own rows, if they are known already.
        """
        return Measurement(self, scores, row_scores)


@dataclass
class Measurement:
    """Some scores on a judge's task."""

    judge: Judge
    scores: Scores
    known_row_scores: np.ndarray | None

    @cached_property
    def row_scores(self) -> np.ndarray:
        """The score of each of the task's rows."""
        rows = self.judge.task.rows
        return self.scores.of_pairs(rows.users, rows.items) if self.known_row_scores is None else self.known_row_scores

    @cached_property
    def ranking(self) -> Ranking:
        """Each judged user's best items."""
        return self._rank(with_ranks=False)

    def figures(self, metrics: Sequence[str] | None = None) -> dict[str, float]:
        """By default the configured metrics, without the errors of a score that does not predict the label."""
        settings = self.judge.settings
        metrics = [m for m in metrics or settings.metrics if self.scores.predicts_label or m not in ERROR_METRICS]
        figures: dict[str, float] = {}
        if of_ranks := [metric for metric in metrics if metric not in ROW_METRICS]:
            ranking = self._rank(with_ranks=True) if "gauc" in metrics else self.ranking
            figures |= ranking.figures(of_ranks, settings.topk, self.judge.item_counts, settings.tail_ratio)
        if of_rows := [metric for metric in metrics if metric in ROW_METRICS]:
            figures |= row_figures(of_rows, self.row_scores, self.judge.task.rows.labels)
        return figures

    def _rank(self, with_ranks: bool) -> Ranking:
        ranker = self.judge.ranker
        if isinstance(ranker, CatalogueRanker):
            return ranker.rank(self.scores, with_ranks)
        return ranker.rank(self.row_scores, with_ranks)
