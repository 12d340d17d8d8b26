"""The ``compare`` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from recbole_lcdr.data.audit import audit
from recbole_lcdr.data.split import Split
from recbole_lcdr.errors import DataError, UnfinishedError
from recbole_lcdr.experiments.jobs import Job, run_jobs, seeded_jobs
from recbole_lcdr.experiments.run import output_folder, verdict_metric
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.reports.report import Report
from recbole_lcdr.reports.summary import Summary
from recbole_lcdr.settings.plans import Plan, plan


def compare(**arguments: Any) -> Report:
    """Run ``models`` and MF over ``seeds`` seeds, and say which are better than MF.

    Called again with the same ``output_dir``, it does only the runs that are missing.
    """
    planned = plan("compare", arguments)
    split = evaluable_split(planned)
    by_label = {settings["model"].name: settings for settings in planned.settings}
    jobs = [
        job for label, settings in by_label.items() for job in seeded_jobs(label, settings, planned.options["seeds"])
    ]
    with output_folder(planned.settings[0], "compare") as folder:
        summary, failures = summarise(jobs, {"main": split}, folder, planned)
        report = Report.of(summary, list(by_label), failures, folder, "Accuracy on the test rows")
        report.write()
    return report


def evaluable_split(planned: Plan) -> Split:
    split = load_split(planned.settings[0])
    if not len(split.test):
        raise DataError(
            f"'{split.name}' has no randomised rows and is too small to hold any out: nothing to compare on."
        )
    return split


def summarise(
    jobs: Sequence[Job], splits: Mapping[str, Split], folder: Path, planned: Plan
) -> tuple[Summary, dict[str, str]]:
    settings = planned.settings[0]
    records, failures = run_jobs(jobs, splits, folder, planned.options, settings["show_progress"])
    if not records:
        raise UnfinishedError("every run failed; see the reasons above.")
    significance, decimals = planned.options["significance"], settings["metric_decimal_place"]
    return Summary(
        [record.as_json() for record in records],
        audit(splits["main"]),
        verdict_metric(settings),
        significance,
        decimals,
    ), failures
