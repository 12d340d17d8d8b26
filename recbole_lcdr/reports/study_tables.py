"""The tables that every study has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recbole_lcdr.evaluation.statistics import Verdict, t_test
from recbole_lcdr.records import PARTS, RunRecord
from recbole_lcdr.reports.summary import Reading, Summary, figure
from recbole_lcdr.reports.tables import NO_FIGURE, Cell, Column, ReportTable
from recbole_lcdr.reports.wording import metric_title, numbers, settings_text
from recbole_lcdr.settings.run import bigger_is_better
from recbole_lcdr.settings.study import BEST

Verdicts = Mapping[str, Verdict]

_GROUPS = {
    "log": "The log alone",
    "features": "The log and features",
    "propensities": "The log and propensities",
    "randomized": "Randomised validation rows too",
}
_MARKS = {"better": "*", "worse": "†"}
_SPREAD = "Mean ± standard deviation over runs."


def sourced(table: ReportTable, summaries: Sequence[Summary], labels: Sequence[str] | None) -> ReportTable:
    """``table`` with all that a reader needs to judge it. ``labels`` are its rows' methods, if each row has one."""
    facts: dict[str, str | list[str]] = {
        "Data set": ", ".join(summary.data.name for summary in summaries),
        "Split seeds": numbers(summaries[0].split_seeds),
        "Seeds": numbers(summaries[0].seeds),
        "Test rows": _by_dataset({summary.data.name: _test_rows(summary) for summary in summaries}),
    }
    if labels is not None:
        facts["Settings"] = [
            _by_dataset({s.data.name: settings_text(s.methods[label].settings) for s in summaries}) for label in labels
        ]
    source = " ".join(summary.source for summary in summaries)
    return replace(table, source=source, facts=facts, dataset=summaries[0].data.name if len(summaries) == 1 else "")


def accuracy_table(
    summary: Summary, name: str, title: str, shown: Mapping[str, str], verdicts: Verdicts, baseline: str
) -> ReportTable:
    """All test figures of one data set, with the paper's where the data is the paper's.

    Args:
        shown: For each label, the name that its row gets.
    """
    labels = _grouped(summary, list(shown))
    on_test, on_unseen = (verdicts, {}) if summary.verdict_part == "test" else ({}, verdicts)
    columns = [Column.of("Method", [shown[label] for label in labels]), *_test_columns(summary, labels, on_test)]
    notes = [_SPREAD]
    if summary.data.has_overlap:
        unseen = _ranked_cells(summary, labels, figure("test_unseen", summary.metric), on_unseen)
        columns.append(Column(f"Unseen {metric_title(summary.metric)}", unseen))
        notes.append("Unseen leaves out the test pairs that are also in the training log.")
    if k := next((run.test_lists.k for run in summary.all_runs if run.test_lists), None):
        columns.append(Column.of(f"Like rate@{k}", [_like_rate(summary, label) for label in labels]))
        notes.append("The like rate, and the bounds of its 95% interval, are means over runs.")
    for metric in ("ndcg@5", "recall@5") if summary.data.paper else ():
        published = [summary.data.paper.get(shown[label], {}).get(metric) for label in labels]
        texts = [NO_FIGURE if value is None else f"{value:.4f}" for value in published]
        columns.append(Column.of(f"Paper {metric_title(metric)}", texts))
    if (popularity := reference(summary)) is not None:
        notes.append(f"The popularity list's {metric_title(summary.metric)} is {popularity:.{summary.decimals}f}.")
    table = ReportTable(name, title, columns, " ".join(notes), groups=_groups(summary, labels))
    return sourced(replace(table, legend=_legend(baseline)), [summary], labels)


def side_by_side_table(
    summaries: Sequence[Summary], title: str, labels: Sequence[str], verdicts: Mapping[str, Verdicts], baseline: str
) -> ReportTable:
    """The layout of the paper's Table 3: a row for each method, and the test figures under each data set's name."""
    labels = _grouped(summaries[0], labels)
    columns = [Column.of("Method", labels)]
    for summary in summaries:
        heading = summary.data.name + summary.data.mark
        columns += [replace(c, heading=heading) for c in _test_columns(summary, labels, verdicts[summary.data.name])]
    table = ReportTable("table", title, columns, _SPREAD, groups=_groups(summaries[0], labels))
    return sourced(replace(table, legend=_legend(baseline)), summaries, labels)


def verdict_table(summary: Summary, baseline: str, verdicts: Verdicts, unseen: Verdicts) -> ReportTable:
    """Each method's difference from the baseline; beside it, if ``unseen`` is given, the same on unseen pairs."""
    labels, part = list(verdicts), summary.verdict_part
    columns = [Column.of("Method", labels)]
    if baseline == BEST:
        columns.append(Column.of("Against", [verdicts[label].baseline for label in labels]))
    columns += _verdict_columns(labels, verdicts, "Difference", "Verdict")
    if unseen:
        columns += _verdict_columns(labels, unseen, "Unseen difference", "Unseen verdict")
    p_values = [
        t_test(summary.seed_means(label, part), summary.seed_means(verdicts[label].baseline, part)) for label in labels
    ]
    columns.append(Column.of("t-test p", [NO_FIGURE if p is None else f"{p:.2g}" for p in p_values]))
    pairs = " on unseen pairs: those that are not in the training log" if part == "test_unseen" else ""
    note = (
        f"Differences in {metric_title(summary.metric)}{pairs}. Together the intervals of a column hold with "
        f"{1 - summary.significance:.0%} confidence, over users, seeds and splits. The t-test is the paper's: it "
        "treats the test users as fixed and is not corrected, so it finds differences far more readily."
    )
    return sourced(ReportTable("verdicts", f"Against {baseline_title(baseline)}", columns, note), [summary], labels)


def runs_frame(summaries: Sequence[Summary]) -> pd.DataFrame:
    """``runs.csv``: one row for each run."""
    places, numbers_, sources = [], [], []
    for summary in summaries:
        for split in summary.splits:
            for label, runs in split.runs.items():
                source = {"test_rows": _test_rows(summary), "settings": settings_text(summary.methods[label].settings)}
                for run in runs:
                    places.append((label, run.seed, summary.data.name, split.split_seed))
                    numbers_.append(_run_numbers(run))
                    sources.append(source)
    where = pd.DataFrame(places, columns=["model", "seed", "dataset", "split_seed"])
    return pd.concat([where, pd.DataFrame(numbers_).dropna(axis=1, how="all"), pd.DataFrame(sources)], axis=1)


def reference(summary: Summary) -> float | None:
    """The popularity list's value of the verdict's metric."""
    references = [run.reference for run in summary.all_runs if run.reference]
    found = [figures[summary.metric] for figures in references if summary.metric in figures]
    return float(np.mean(found)) if found else None


def baseline_title(baseline: str) -> str:
    """The baseline, as a sentence names it."""
    return "the best of the others" if baseline == BEST else baseline


def _run_numbers(run: RunRecord) -> dict[str, float | None]:
    figures = {f"{part}_{metric}": value for part in PARTS for metric, value in run.figures(part).items()}
    if lists := run.test_lists:
        figures |= {"like_rate": lists.like_rate, "like_rate_low": lists.low, "like_rate_high": lists.high}
    return figures | {
        "train_seconds": run.train_seconds,
        "inference_ms_per_row": run.inference_ms_per_row,
        "active_dimensions": run.active_dimensions,
        "mcc": run.mcc,
    }


def _test_columns(summary: Summary, labels: Sequence[str], verdicts: Verdicts) -> list[Column]:
    columns = []
    for metric in summary.test_metrics:
        marked = verdicts if metric == summary.metric else {}
        cells = _ranked_cells(summary, labels, figure("test", metric), marked, bigger_is_better(metric))
        columns.append(Column(metric_title(metric), cells))
    return columns


def _ranked_cells(
    summary: Summary, labels: Sequence[str], reading: Reading, verdicts: Verdicts, bigger_wins: bool = True
) -> list[Cell]:
    """Means that print alike share their place. Where all do, nothing stands out."""
    values = {label: summary.values(label, reading) for label in labels}
    means = {label: round(runs.mean(), summary.decimals) for label, runs in values.items() if len(runs)}
    ordered = sorted(set(means.values()), reverse=bigger_wins)
    places = dict(zip(ordered, (1, 2), strict=False)) if len(ordered) > 1 else {}
    cells = []
    for label in labels:
        mark = _MARKS.get(verdicts[label].outcome, "") if label in verdicts else ""
        cells.append(Cell(summary.spread(label, reading), places.get(means.get(label), 0), mark))
    return cells


def _verdict_columns(
    labels: Sequence[str], verdicts: Verdicts, interval_title: str, outcome_title: str
) -> list[Column]:
    found = [verdicts.get(label) for label in labels]
    return [
        Column.of(interval_title, [verdict.interval if verdict else NO_FIGURE for verdict in found]),
        Column.of(outcome_title, [verdict.outcome if verdict else NO_FIGURE for verdict in found]),
    ]


def _like_rate(summary: Summary, label: str) -> str:
    found = [(lists.like_rate, lists.low, lists.high) for run in summary.runs(label) if (lists := run.test_lists)]
    return "{:.2f} [{:.2f}, {:.2f}]".format(*np.mean(found, axis=0)) if found else NO_FIGURE


def _grouped(summary: Summary, labels: Sequence[str]) -> list[str]:
    return sorted(labels, key=lambda label: list(_GROUPS).index(summary.methods[label].information))


def _groups(summary: Summary, labels: Sequence[str]) -> list[str]:
    return [_GROUPS[summary.methods[label].information] for label in labels]


def _legend(baseline: str) -> str:
    return f"The best is bold and the second underlined; * beats {baseline_title(baseline)} by the verdict, † loses."


def _test_rows(summary: Summary) -> str:
    return "biased" if summary.data.bias else "randomised"


def _by_dataset(texts: Mapping[str, str]) -> str:
    if len(set(texts.values())) == 1:
        return next(iter(texts.values()))
    return "; ".join(f"{dataset}: {text}" for dataset, text in texts.items())
