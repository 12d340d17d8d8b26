"""The report of ``evaluate``."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from recbole_lcdr.evaluation.assessment import Assessment
from recbole_lcdr.evaluation.statistics import Verdict
from recbole_lcdr.files import write_text
from recbole_lcdr.ownership import Work
from recbole_lcdr.reports.figures import Interval, interval_figure
from recbole_lcdr.reports.page import Finding, Page, Plot
from recbole_lcdr.reports.tables import NO_FIGURE, Column, ReportTable
from recbole_lcdr.reports.wording import advice, sentence
from recbole_lcdr.spreadsheet import write_csv

EVALUATION = Work("evaluation", ("estimates.csv", "report.html"))
_FEW_ROWS = 30


@dataclass
class Evaluation:
    """What ``evaluate`` returns.

    Attributes:
        output_dir: Where its files are.
        estimates: The content of ``estimates.csv``. Lists that the rows cannot judge have no rate.
        effective_rows: By name, how many equally weighted rows its evidence is worth.
        verdicts: By name, against the baseline.
    """

    output_dir: Path
    estimates: pd.DataFrame
    effective_rows: dict[str, float]
    verdicts: dict[str, Verdict]
    page: Page = field(repr=False)

    def write(self) -> None:
        """Write both files into ``output_dir``."""
        write_csv(self.output_dir / "estimates.csv", self.estimates)
        write_text(self.output_dir / "report.html", self.page.html())

    def __str__(self) -> str:
        return "\n".join([*self.page.audit, "", self.page.markdown(), "", f"Report: {self.output_dir / 'report.html'}"])


def estimates_frame(assessments: Mapping[str, Assessment], level: float) -> pd.DataFrame:
    """``estimates.csv``."""
    rows = []
    for name, assessment in assessments.items():
        rate = assessment.rate
        figures = (rate.value, *rate.interval(level)) if rate else (np.nan,) * 3
        rows.append((name, *figures, len(assessment.listed)))
    return pd.DataFrame(rows, columns=["name", "like_rate", "low", "high", "rows"])


def lists_page(
    assessments: Mapping[str, Assessment], verdicts: Mapping[str, Verdict], source: str, k: int, level: float
) -> Page:
    """The verdicts, the estimates and their plot. ``source`` names the rows."""
    page = Page(f"Like rates on {source}")
    page.caveats = [caveat for name, assessment in assessments.items() for caveat in caveats(name, assessment, k)]
    intervals = {
        name: Interval(rate.value, *rate.interval(level), verdicts[name].outcome if name in verdicts else "")
        for name, assessment in assessments.items()
        if (rate := assessment.rate)
    }
    for name, verdict in sorted(verdicts.items(), key=lambda pair: -pair[1].difference):
        n_users = len(np.intersect1d(assessments[name].rows.users, assessments[verdict.baseline].rows.users))
        text = sentence(name, verdict, f"like rate {verdict.interval}") + advice(verdict, n_users, "users like these")
        page.findings.append(Finding(verdict.outcome, text))
    for name, (value, low, high, _) in intervals.items() if not verdicts else ():
        page.findings.append(Finding("", f"Users like {value:.1%} of the top {k} of {name} ({low:.1%} to {high:.1%})."))
    page.tables.append(_table(assessments, intervals, source, k, level))
    figure = interval_figure({"": intervals}, f"Like rate of the top {k}", zero_line=False)
    page.plots.append(Plot("like_rates", "Intervals may overlap and still differ: the verdict is paired.", figure))
    return page


def caveats(name: str, assessment: Assessment, k: int) -> list[str]:
    """Why the rows cannot judge the lists, or else what weakens their figure."""
    support, rate = assessment.support, assessment.rate
    shortfall = f"{support.found:,} rows fall in its lists, where chance would put about {support.expected:,.0f}"
    if support.lacks_items:
        return [
            f"These rows cannot judge {name}: {support.unshown:.0%} of its places hold items that were never shown. "
            "Show those items to some users at random, or leave them out of the lists."
        ]
    if assessment.misses_rows:
        return [
            f"These rows cannot judge {name}: {shortfall}, and they carry {support.weight_share:.0%} of the weight "
            "that they should. Its items were never shown to those users, or the lists hide what each user has seen. "
            "Use rows that were shown after the lists were made, by a policy that gives every item a chance."
        ]
    if rate is None:
        return [
            f"These rows cannot judge {name}: {shortfall}. Collect more rows or raise --k, and use lists that do not "
            "avoid the rows."
        ]
    found = []
    if support.unshown >= 0.02 + support.unshown_by_chance:
        found.append(f"The figure of {name} omits {support.unshown:.0%} of its places: items never shown.")
    if support.falls_below(0.8):
        found.append(f"{name} may hide some of these rows, and then its figure is not valid: {shortfall}.")
    if rate.effective_rows < _FEW_ROWS:
        found.append(f"The figure of {name} is worth only {rate.effective_rows:.0f} rows. Collect more, or raise --k.")
    if (longest := np.bincount(assessment.lists.users).max()) < k:
        found.append(f"The lists of {name} stop at rank {longest}. Shorter lists have it easier; try --k={longest}.")
    return found


def _table(
    assessments: Mapping[str, Assessment], intervals: Mapping[str, Interval], source: str, k: int, level: float
) -> ReportTable:
    found, all_assessments = [intervals.get(name) for name in assessments], list(assessments.values())
    bounds = [f"[{one.low:.4f}, {one.high:.4f}]" if one else NO_FIGURE for one in found]
    columns = [
        Column.of("Lists", list(assessments)),
        Column.of("Like rate", [f"{one.value:.4f}" if one else NO_FIGURE for one in found]),
        Column.of(f"{1 - level:.0%} interval", bounds),
        Column.of("Users", [f"{len(np.unique(one.rows.users)):,}" for one in all_assessments]),
        Column.of("Rows in the lists", [f"{len(one.listed):,}" for one in all_assessments]),
    ]
    note = "The share of the listed items that users would like if shown. A verdict uses the users whom both serve."
    if all_assessments[0].rows.propensities is not None:
        sizes = [f"{one.rate.effective_rows:,.0f}" if one.rate else NO_FIGURE for one in all_assessments]
        columns.append(Column.of("Effective sample size", sizes))
        note += " Rows weigh 1 / propensity, so the figures are only as good as the propensities."
    return ReportTable("estimates", f"Like rate of the top {k}", columns, note, f"Judged on {source}.")
