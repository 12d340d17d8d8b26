"""The ``compare`` command."""

from typing import Unpack

from recbole_lcdr.arguments import CompareArguments
from recbole_lcdr.experiments.study import open_study
from recbole_lcdr.reports.comparison import Comparison
from recbole_lcdr.reports.report import Report
from recbole_lcdr.settings.plans import plan_study


def compare(**arguments: Unpack[CompareArguments]) -> Report:
    """Run ``models`` and the baseline over ``seeds`` seeds, and say which are better than it.

    Called again with the same ``output_dir``, it does only the runs that are missing.

    Args:
        **arguments: The command's options and any settings. ``dataset`` and ``split_seed`` may be lists.
    """
    plan = plan_study("compare", arguments)
    with open_study(plan, "compare") as study:
        summaries, failures = study.run(plan.datasets)
        comparisons = [Comparison(summary, list(summary.methods), plan.baseline) for summary in summaries]
        pages = [(comparison, comparison.page("Accuracy on the test rows")) for comparison in comparisons]
        report = Report.of(pages, failures, study.folder)
        report.write()
    return report
