"""The parts of a report that only ``reproduce`` has."""

from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter

from recbole_lcdr.evaluation.statistics import t_test
from recbole_lcdr.records import Part
from recbole_lcdr.reports.comparison import ALL_PAIRS, UNSEEN_PAIRS
from recbole_lcdr.reports.figures import Curve, curve_figure
from recbole_lcdr.reports.page import Finding, Page, Plot
from recbole_lcdr.reports.study_tables import accuracy_table, sourced
from recbole_lcdr.reports.summary import Reading, Summary, figure
from recbole_lcdr.reports.tables import NO_FIGURE, Column, ReportTable
from recbole_lcdr.reports.wording import metric_title, settings_text
from recbole_lcdr.settings.properties import properties

ABLATION = "LCDR w/o LC"


@dataclass(frozen=True)
class Variants:
    """The labels of the runs that the paper's study adds to its table.

    Attributes:
        by_lambda: LCDR at each λ, ascending from 0.
        shuffled: For each method, its run with shuffled proxies.
        by_noise: For each source of the code, its run at each share of noisy proxies. Empty but on the simulator.
    """

    by_lambda: Mapping[float, str]
    shuffled: Mapping[str, str]
    by_noise: Mapping[str, Mapping[float, str]]


def add_papers_study(page: Page, summary: Summary, variants: Variants) -> None:
    """Add the paper's other tables and figure to a comparison's page, and the controls that the paper lacks."""
    ablated = variants.by_lambda[0.0]
    page.tables[0].note += _best_rival_test(summary)
    against_ablated = summary.verdicts(["LCDR"], ablated)
    title, shown = "Table 4: LCDR with and without its constraint", {ablated: ABLATION, "LCDR": "LCDR"}
    page.tables.append(accuracy_table(summary, "ablation", title, shown, against_ablated, ABLATION))
    page.tables += [_run_times(summary), _proxy_controls(summary, variants)]
    page.plots.insert(-1, _lambda_plot(summary, variants.by_lambda))
    for control in filter(None, [ablated, variants.shuffled.get("LCDR")]):
        if verdict := summary.verdicts(["LCDR"], control).get("LCDR"):
            page.findings.append(Finding(verdict.outcome, summary.sentence("LCDR", verdict)))
    if variants.by_noise:
        _add_recovery(page, summary, variants.by_noise)


def _best_rival_test(summary: Summary) -> str:
    """The last row of the paper's Table 3."""
    means = {name: summary.seed_means(name, "test") for name in properties("paper")["table_3"]}
    ours = means.pop("LCDR")
    best = max((name for name in means if len(means[name])), key=lambda name: means[name].mean(), default=None)
    p_value = t_test(ours, means[best]) if best else None
    return "" if p_value is None else f" The paper's t-test of LCDR against its best rival, {best}: p = {p_value:.2g}."


def _lambda_plot(summary: Summary, by_lambda: Mapping[float, str]) -> Plot:
    parts: dict[str, Part] = {ALL_PAIRS: "test"}
    if summary.data.has_overlap:
        parts[UNSEEN_PAIRS] = "test_unseen"
    metrics = list(dict.fromkeys([summary.metric, *summary.test_metrics]))[:2]
    panels = {
        metric_title(metric): {name: _curve(summary, by_lambda, figure(part, metric)) for name, part in parts.items()}
        for metric in metrics
    }
    caption = f"Figure 4: LCDR as λ goes from 0 to {max(by_lambda):g}. Bands are one standard deviation over runs."
    return Plot("lambda", caption, curve_figure(panels, "λ (log scale)", log_scale=True))


def _run_times(summary: Summary) -> ReportTable:
    published = properties("paper")["table_5"]
    labels = list(published)
    columns = [
        Column.of("Method", labels),
        _spreads("Training (s)", summary, labels, attrgetter("train_seconds"), decimals=2),
        _spreads("Inference (ms/row)", summary, labels, attrgetter("inference_ms_per_row"), decimals=5),
    ]
    note = "Both phases with their validation, on one worker."
    if summary.data.paper and summary.data.name == "coat":
        columns.append(Column.of("Paper (s)", [f"{60 * minutes:.1f}" for minutes, _ in published.values()]))
        columns.append(Column.of("Paper (ms/row)", [f"{milliseconds:.3f}" for _, milliseconds in published.values()]))
        note += " The paper's times are from its authors' machine."
    return sourced(ReportTable("times", "Table 5: run times", columns, note), [summary], labels)


def _proxy_controls(summary: Summary, variants: Variants) -> ReportTable:
    shuffled, metric = variants.shuffled, metric_title(summary.metric)
    wanted = ["DDCF-MF", "iDCF", shuffled.get("iDCF"), variants.by_lambda[0.0], "LCDR", shuffled.get("LCDR")]
    labels = [label for label in dict.fromkeys(wanted) if label and summary.runs(label)]
    columns = [
        Column.of("Method", labels),
        _spreads(metric, summary, labels, figure("test", summary.metric)),
        _spreads(f"Unseen {metric}", summary, labels, figure("test_unseen", summary.metric)),
        Column.of("Dimensions in use", [_dimensions_in_use(summary, label) for label in labels]),
    ]
    note = (
        "With shuffled proxies each user has another's features; a method that relies on them should suffer. A latent "
        "dimension is in use if users' posterior means vary along it with a variance above 0.01."
    )
    return sourced(ReportTable("proxies", "Do the proxies matter?", columns, note), [summary], labels)


def _add_recovery(page: Page, summary: Summary, by_noise: Mapping[str, Mapping[float, str]]) -> None:
    readings: dict[str, Reading] = {
        "MCC": attrgetter("mcc"),
        metric_title(summary.metric): figure("test", summary.metric),
    }
    panels = {
        title: {name: _curve(summary, labels, reading) for name, labels in by_noise.items()}
        for title, reading in readings.items()
    }
    caption = "Recovery of the true confounder, and accuracy, as the proxies turn into noise."
    page.plots.insert(-1, Plot("recovery", caption, curve_figure(panels, "Share of proxies redrawn at random")))
    columns = [Column.of("Proxy noise", [f"{noise:g}" for noise in by_noise["LCDR"]])]
    for title, reading in readings.items():
        for name, labels in by_noise.items():
            columns.append(_spreads(f"{name} {title}", summary, list(labels.values()), reading, decimals=3))
    note = (
        "MCC is the mean absolute correlation of true and learnt dimensions under their best matching. All three have "
        "LCDR's settings."
    )
    table = sourced(ReportTable("recovery", "Confounder recovery under proxy noise", columns, note), [summary], None)
    table.facts["Settings"] = settings_text(summary.methods["LCDR"].settings)
    page.tables.append(table)


def _curve(summary: Summary, labels: Mapping[float, str], reading: Reading) -> Curve:
    return Curve(list(labels), [summary.values(label, reading) for label in labels.values()])


def _spreads(title: str, summary: Summary, labels: list[str], reading: Reading, decimals: int | None = None) -> Column:
    return Column.of(title, [summary.spread(label, reading, decimals) for label in labels])


def _dimensions_in_use(summary: Summary, label: str) -> str:
    counts = summary.values(label, attrgetter("active_dimensions"))
    return f"{counts.mean():.1f} of {summary.runs(label)[0].latent_size}" if len(counts) else NO_FIGURE
