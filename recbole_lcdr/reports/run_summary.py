"""One run's figures, as ``train`` prints them."""

from recbole_lcdr.evaluation.pooled import POOLED_AUC
from recbole_lcdr.records import RunRecord
from recbole_lcdr.reports.wording import metric_title


def run_lines(record: RunRecord, decimals: int) -> list[str]:
    """The model's figures beside the popularity list's, and what a reader must know about them."""
    parts = {
        "valid": record.valid,
        "test": record.test,
        "test_unseen": record.test_unseen,
        "popularity": record.reference,
        "paper": record.paper,
    }
    lines = [f"{record.model}, seed {record.seed}"]
    for name, figures in parts.items():
        if figures:
            lines.append(f"{name:<12}" + "  ".join(f"{key} {value:.{decimals}f}" for key, value in figures.items()))
    if lists := record.test_lists:
        lines.append(
            f"Like rate of the top {lists.k}: {lists.like_rate:.3f} (95% interval {lists.low:.3f} to "
            f"{lists.high:.3f}), from the {lists.rows:,} randomised test rows that fall in the lists."
        )
    if record.verdict_metric == POOLED_AUC:
        lines.append(f"Users have too few rows to rank among their own, so go by {POOLED_AUC}, where chance is 0.5.")
    return lines + _against_popularity(record, decimals)


def _against_popularity(record: RunRecord, decimals: int) -> list[str]:
    metric, test, reference = record.verdict_metric, record.test or {}, record.reference or {}
    if metric not in test or metric not in reference or test[metric] > reference[metric]:
        return []
    return [
        f"{record.model} is no better than the popularity list on this test: {metric_title(metric)} "
        f"{test[metric]:.{decimals}f} against {reference[metric]:.{decimals}f}."
    ]
