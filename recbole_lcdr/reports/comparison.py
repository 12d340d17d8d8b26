"""The comparison of methods on one data set: its findings, tables and plots."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from recbole_lcdr.evaluation.statistics import Verdict
from recbole_lcdr.reports.confounders import confounder_plot
from recbole_lcdr.reports.figures import Interval, interval_figure, training_figure
from recbole_lcdr.reports.page import Finding, Page, Plot
from recbole_lcdr.reports.study_tables import accuracy_table, baseline_title, reference, verdict_table
from recbole_lcdr.reports.summary import Summary, figure
from recbole_lcdr.reports.wording import metric_title, settings_text

ALL_PAIRS, UNSEEN_PAIRS = "All test pairs", "Pairs not in the training log"


@dataclass
class Comparison:
    """``labels`` against a baseline, on the data set of ``summary``."""

    summary: Summary
    labels: list[str]
    baseline: str

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return self.summary.verdicts(self.labels, self.baseline)

    @cached_property
    def finished(self) -> list[str]:
        return [label for label in self.labels if self.summary.runs(label)]

    def page(self, title: str) -> Page:
        """All that there is to say. A larger study adds its own findings, tables and plots."""
        summary, shown = self.summary, {label: label for label in self.finished}
        tables = [accuracy_table(summary, "table", title, shown, self.verdicts, self.baseline)]
        if self.verdicts:
            tables.append(verdict_table(summary, self.baseline, self.verdicts, self._second_opinion))
        best_first = sorted(self.verdicts, key=lambda label: -self.verdicts[label].difference)
        return Page(
            f"Debiasing on {summary.data.name}",
            self._caveats(),
            [self._finding(label) for label in best_first],
            tables,
            self._plots() if self.finished else [],
            [f"{label}: {settings_text(summary.methods[label].settings)}" for label in self.finished],
            summary.data.audit,
        )

    @cached_property
    def _second_opinion(self) -> dict[str, Verdict]:
        """The verdicts on unseen pairs, where the paper's protocol lets remembered pairs count."""
        if self.summary.verdict_part == "test" and self.summary.data.has_overlap:
            return self.summary.verdicts(self.labels, self.baseline, "test_unseen")
        return {}

    def _finding(self, label: str) -> Finding:
        verdict, unseen = self.verdicts[label], self._second_opinion.get(label)
        text = self.summary.sentence(label, verdict)
        if verdict.outcome == "better" and unseen and unseen.outcome != "better":
            text += f" On pairs that are not in the training log it is {unseen.outcome}: {unseen.interval}."
        return Finding(verdict.outcome, text)

    def _caveats(self) -> list[str]:
        summary, caveats = self.summary, [self.summary.data.bias] if self.summary.data.bias else []
        if len(summary.seeds) == 1:
            caveats.append("With one seed the intervals leave out the variation between seeds, so they are too narrow.")
        if len(summary.splits) > 1:
            caveats.append(
                "The splits share users, and each counts once in an interval. Settings that were tuned on one split's "
                "validation users, as the defaults were, have met some of the other splits' test users."
            )
        if not len(summary.splits[0].scored_users[summary.verdict_part]):
            caveats.append(
                "There is no verdict: a model could have remembered the test rows, as too few of them are not also in "
                "the training log. Keep the randomised rows out of the log."
            )
        if (popularity := reference(summary)) is not None:
            means = {label: summary.values(label, figure("test", summary.metric)).mean() for label in self.finished}
            if weak := [label for label, mean in means.items() if mean < popularity - 1e-9]:
                caveats.append(f"The plain popularity list scores higher than {', '.join(weak)}.")
        return caveats

    def _plots(self) -> list[Plot]:
        summary, plots = self.summary, []
        if self.verdicts:
            panels = {ALL_PAIRS if summary.verdict_part == "test" else UNSEEN_PAIRS: _intervals(self.verdicts)}
            if self._second_opinion:
                panels[UNSEEN_PAIRS] = _intervals(self._second_opinion)
            against = baseline_title(self.baseline)
            x_title = f"{metric_title(summary.metric)} minus that of {against}{summary.data.mark}"
            caption = f"Each method against {against}. An interval that crosses zero is inconclusive."
            plots.append(Plot("intervals", caption, interval_figure(panels, x_title)))
        if codes := confounder_plot(summary, self.finished):
            plots.append(codes)
        firsts = {label: summary.runs(label)[0] for label in self.finished}
        measure = next(iter(firsts.values())).stopping_measure or summary.metric
        curves = training_figure({label: run.phases for label, run in firsts.items()}, metric_title(measure))
        caption = "Training curves of each method's first run. A dot marks the epoch that was kept."
        return [*plots, Plot("training", caption, curves)]


def _intervals(verdicts: Mapping[str, Verdict]) -> dict[str, Interval]:
    return {label: Interval(v.difference, v.low, v.high, v.outcome) for label, v in verdicts.items()}
