"""From the records of many runs to means, verdicts and tables."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recbole_lcdr.evaluation.statistics import Verdict, judge, t_test
from recbole_lcdr.reports.paper import paper_figures
from recbole_lcdr.reports.tables import Table
from recbole_lcdr.settings.plans import BASELINE

PARTS = ("valid", "test", "test_unseen")
NO_FIGURE = "–"


@dataclass
class Summary:
    records: list[dict[str, Any]]
    audit: dict[str, Any]
    metric: str  # The one that verdicts are about.
    significance: float
    decimals: int

    @cached_property
    def runs(self) -> dict[str, list[dict[str, Any]]]:
        by_label = defaultdict(list)
        for record in self.records:
            by_label[record["label"]].append(record)
        return dict(by_label)

    @property
    def test_metrics(self) -> list[str]:
        return list(self.records[0]["test"])

    def frame(self) -> pd.DataFrame:
        """One row for each run."""
        extras = ("train_seconds", "inference_ms_per_row", "active_dimensions", "mcc")
        return pd.DataFrame(
            {"model": record["label"], "seed": record["seed"]}
            | {f"{part}_{name}": value for part in PARTS for name, value in record[part].items()}
            | {name: record[name] for name in extras if name in record}
            for record in self.records
        )

    def values(self, label: str, part: str, metric: str | None = None) -> np.ndarray:
        """One value per seed: a metric of valid, test or test_unseen, or another number of the record."""
        found = (
            run[part].get(metric or self.metric) if part in PARTS else run.get(part) for run in self.runs.get(label, [])
        )
        return np.array([value for value in found if value is not None], dtype=float)

    def spread(self, label: str, part: str, metric: str | None = None, decimals: int | None = None) -> str:
        values, decimals = self.values(label, part, metric), self.decimals if decimals is None else decimals
        if len(values) < 2:
            return f"{values[0]:.{decimals}f}" if len(values) else NO_FIGURE
        return f"{values.mean():.{decimals}f} ± {values.std(ddof=1):.{decimals}f}"

    def verdicts(self, labels: list[str], baseline: str = BASELINE, part: str = "test") -> dict[str, Verdict]:
        """Each label against the baseline, on the seeds that both have, corrected for their number."""
        theirs = {run["seed"]: run["per_user"].get(part) for run in self.runs.get(baseline, [])}
        rivals, verdicts = [label for label in labels if label != baseline and label in self.runs], {}
        for label in rivals:
            pairs = [
                (run["per_user"][part], theirs[run["seed"]]) for run in self.runs[label] if theirs.get(run["seed"])
            ]
            if pairs:
                method, base = np.array(pairs).swapaxes(0, 1)
                verdicts[label] = judge(method, base, self.significance, len(rivals))
        return verdicts

    def sentence(self, label: str, verdict: Verdict, baseline: str = BASELINE) -> str:
        figure = f"{metric_title(self.metric)} {verdict.interval}"
        if verdict.outcome in ("better", "worse"):
            return f"{label} is {verdict.outcome} than {baseline}: {figure}."
        text = f"{label} against {baseline}: {verdict.outcome}. No evidence of a gain: {figure}."
        if verdict.users_needed and self.audit["evaluation"] == "randomized":
            scored = self.audit["test_users"] - self.audit["test_users_left_out"]
            have = self.audit["test_users"] + self.audit["valid_users"]
            needed = int(float(f"{verdict.users_needed * have / scored:.2g}"))
            amount = "Over a million" if needed > 10**6 else f"About {max(needed, have + 1):,}"
            return f"{text} {amount} randomised users would settle a gap this size; there are {have:,}."
        return (
            f"{text} More seeds may settle it."
            if verdict.outcome == "inconclusive" and abs(verdict.difference) >= 1e-6 and not verdict.users_needed
            else text
        )

    def accuracy_table(
        self, name: str, title: str, labels: list[str], paper_names: dict[str, str] | None = None
    ) -> Table:
        """Test and unseen-pair figures side by side, with the paper's where the data is the paper's."""
        paper = paper_figures(self.audit)
        published = [metric for metric in ("ndcg@5", "recall@5") if paper and metric in self.test_metrics]
        header = ["Method", *map(metric_title, self.test_metrics), f"Unseen {metric_title(self.metric)}"]
        header += [f"Paper {metric_title(metric)}" for metric in published]
        rows = []
        for label in labels:
            shown = (paper_names or {}).get(label, label)
            ours = [self.spread(label, "test", metric) for metric in self.test_metrics]
            theirs = [f"{paper[shown][metric]:.4f}" if shown in paper else NO_FIGURE for metric in published]
            rows.append([shown, *ours, self.spread(label, "test_unseen"), *theirs])
        note = (
            "Mean ± standard deviation over seeds. Unseen leaves out the test pairs that are also in the training log."
        )
        return Table(name, title, header, rows, note)

    def verdict_table(self, verdicts: dict[str, Verdict], unseen: dict[str, Verdict]) -> Table:
        rows = []
        for label, verdict in verdicts.items():
            p_value = t_test(self.values(label, "test"), self.values(BASELINE, "test"))
            on_unseen = [unseen[label].interval, unseen[label].outcome] if label in unseen else [NO_FIGURE] * 2
            rows.append(
                [
                    label,
                    verdict.interval,
                    verdict.outcome,
                    *on_unseen,
                    NO_FIGURE if p_value is None else f"{p_value:.2g}",
                ]
            )
        note = (
            f"Differences in {metric_title(self.metric)}. Together the intervals of a column hold with "
            f"{1 - self.significance:.0%} confidence, over users and seeds. The t-test is the paper's: it treats the "
            "test users as fixed and is not corrected, so it finds differences far more readily."
        )
        header = ["Method", "Difference", "Verdict", "Unseen difference", "Unseen verdict", "t-test p"]
        return Table("verdicts", f"Against {BASELINE}", header, rows, note)


def metric_title(metric: str) -> str:
    name, at, cutoff = metric.partition("@")
    return (name.upper() if name in ("ndcg", "mrr", "map", "auc", "gauc") else name.capitalize()) + at + cutoff
