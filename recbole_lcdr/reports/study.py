"""The parts of a report that only ``reproduce`` has."""

from collections.abc import Mapping

from recbole_lcdr.evaluation.statistics import t_test
from recbole_lcdr.reports.figures import Curves, curve_figure
from recbole_lcdr.reports.report import Plot, Report
from recbole_lcdr.reports.summary import NO_FIGURE, Summary, metric_title
from recbole_lcdr.reports.tables import Table
from recbole_lcdr.settings.properties import properties

ABLATION = "LCDR w/o LC"


def add_best_rival_test(report: Report) -> None:
    """The last row of the paper's Table 3."""
    summary = report.summary
    rivals = [name for name in properties("paper")["table_3"] if name != "LCDR" and name in summary.runs]
    if rivals:
        best = max(rivals, key=lambda name: summary.values(name, "test").mean())
        p_value = t_test(summary.values("LCDR", "test"), summary.values(best, "test"))
        if p_value is not None:
            report.tables[0].note += f" The paper's t-test of LCDR against its best rival, {best}: p = {p_value:.2g}."


def add_ablation(report: Report, by_lambda: Mapping[float, str]) -> None:
    summary, ablated = report.summary, by_lambda[0.0]
    title = "Table 4: LCDR with and without its constraint"
    report.tables.append(summary.accuracy_table("ablation", title, [ablated, "LCDR"], {ablated: ABLATION}))
    _add_finding(report, "LCDR", ablated)
    panels = {
        metric_title(metric): {
            name: (list(by_lambda), [summary.values(label, part, metric) for label in by_lambda.values()])
            for name, part in (("All test pairs", "test"), ("Pairs not in the training log", "test_unseen"))
        }
        for metric in summary.test_metrics[:2]
    }
    caption = "Figure 4: LCDR as λ goes from 0 to 1. Bands are one standard deviation over seeds."
    report.plots.append(Plot("lambda", caption, curve_figure(panels, "λ")))


def add_run_times(report: Report) -> None:
    summary = report.summary
    has_paper = summary.audit["matches_paper"] and summary.audit["dataset"] == "coat"
    rows = [
        [
            name,
            summary.spread(name, "train_seconds", decimals=2),
            summary.spread(name, "inference_ms_per_row", decimals=5),
        ]
        + ([f"{60 * minutes:.1f}", f"{milliseconds:.3f}"] if has_paper else [])
        for name, (minutes, milliseconds) in properties("paper")["table_5"].items()
    ]
    header = ["Method", "Training (s)", "Inference (ms/row)"] + (["Paper (s)", "Paper (ms/row)"] if has_paper else [])
    note = "Both phases with their validation, on one worker."
    note += " The paper's times are from its authors' machine." if has_paper else ""
    report.tables.append(Table("times", "Table 5: run times", header, rows, note))


def add_proxy_controls(report: Report, shuffled: Mapping[str, str], ablated: str) -> None:
    summary = report.summary
    labels = ["DDCF-MF", "iDCF", shuffled.get("iDCF"), ablated, "LCDR", shuffled.get("LCDR")]
    rows = [
        [label, summary.spread(label, "test"), summary.spread(label, "test_unseen"), _dimensions_in_use(summary, label)]
        for label in dict.fromkeys(labels)
        if label in summary.runs
    ]
    metric = metric_title(summary.metric)
    note = (
        "With shuffled proxies each user has another's features; a method that relies on them should suffer. A latent "
        "dimension is in use if users' posterior means vary along it with a variance above 0.01."
    )
    header = ["Method", metric, f"Unseen {metric}", "Dimensions in use"]
    report.tables.append(Table("proxies", "Do the proxies matter?", header, rows, note))
    if "LCDR" in shuffled:
        _add_finding(report, "LCDR", shuffled["LCDR"])


def add_recovery(report: Report, by_noise: Mapping[str, Mapping[float, str]]) -> None:
    summary = report.summary
    measures = {"MCC": "mcc", metric_title(summary.metric): "test"}

    def curves(part: str) -> Curves:
        return {
            name: (list(labels), [summary.values(label, part) for label in labels.values()])
            for name, labels in by_noise.items()
        }

    caption = "Recovery of the true confounder, and accuracy, as the proxies turn into noise."
    figure = curve_figure(
        {title: curves(part) for title, part in measures.items()}, "Share of proxies redrawn at random"
    )
    report.plots.append(Plot("recovery", caption, figure))
    header = ["Proxy noise", *(f"{name} {title}" for title in measures for name in by_noise)]
    rows = [
        [
            f"{noise:g}",
            *(
                summary.spread(labels[noise], part, decimals=3)
                for part in measures.values()
                for labels in by_noise.values()
            ),
        ]
        for noise in by_noise["LCDR"]
    ]
    note = "MCC is the mean absolute correlation of true and learnt dimensions under their best matching."
    report.tables.append(Table("recovery", "Confounder recovery under proxy noise", header, rows, note))


def _add_finding(report: Report, label: str, control: str) -> None:
    if verdict := report.summary.verdicts([label], baseline=control).get(label):
        report.findings.append((verdict.outcome, report.summary.sentence(label, verdict, control)))


def _dimensions_in_use(summary: Summary, label: str) -> str:
    counts = summary.values(label, "active_dimensions")
    return f"{counts.mean():.1f} of {summary.runs[label][0]['latent_size']}" if len(counts) else NO_FIGURE
