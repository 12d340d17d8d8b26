"""The ``evaluate`` command: how often users would like any system's lists."""

from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from recbole_lcdr.arguments import EvaluateArguments
from recbole_lcdr.errors import ConfigError, DataError, suggestion
from recbole_lcdr.evaluation.assessment import Assessment
from recbole_lcdr.evaluation.like_rate import Lists
from recbole_lcdr.evaluation.statistics import Verdict, judge_all
from recbole_lcdr.experiments.evidence import Evidence, load_evidence
from recbole_lcdr.experiments.systems import System, file_system, model_system, named_sources, read_file
from recbole_lcdr.ownership import claim, output_path
from recbole_lcdr.reports.lists_report import EVALUATION, Evaluation, caveats, estimates_frame, lists_page
from recbole_lcdr.serving.recommender import load
from recbole_lcdr.settings.commands import command_defaults
from recbole_lcdr.settings.plans import plan_evaluation
from recbole_lcdr.settings.study import BEST, EvaluateOptions


def evaluate(**arguments: Unpack[EvaluateArguments]) -> Evaluation:
    """Estimate the like rate of top-k lists, and say which are better.

    Args:
        **arguments: What is judged: ``lists``, which are files or DataFrames of ``user_id, rank, item_id`` or a mapping
            from names to those, and ``model_dir``, the folders of saved models. What judges it: the test rows of
            ``dataset``, or ``randomized``, which are rows shown at random or with a propensity column.
    """
    planned = plan_evaluation(arguments)
    options = planned.options
    files, folders = named_sources(options.lists, options.model_dir or [])
    _check_baseline(options.baseline, [*files, *folders])
    subject = planned.source.data.dataset if planned.uses_dataset else "lists"
    folder = output_path(options.output_dir, "evaluate", subject)
    with claim(folder, EVALUATION, overwrite=options.overwrite):
        models = {name: load(path) for name, path in folders.items()}
        evidence = load_evidence(planned, list(models.values()))
        frames = {name: read_file(source, evidence, options) for name, source in files.items()}
        # A shorter list has it easier, so by default all are cut to the shortest file's length.
        k = options.k or min([command_defaults("recommend")["k"], *(int(f["rank"].max()) for f in frames.values())])
        systems = [file_system(name, frame, evidence, k) for name, frame in frames.items()]
        systems += [model_system(name, model, folders[name], evidence, k) for name, model in models.items()]
        evaluation = _evaluation(systems, evidence, k, options, folder)
        evaluation.write()
    return evaluation


def _evaluation(
    systems: list[System], evidence: Evidence, k: int, options: EvaluateOptions, folder: Path
) -> Evaluation:
    assessments = {system.name: _assess(system, evidence) for system in systems}
    rates = {name: assessment.rate for name, assessment in assessments.items() if assessment.rate}
    if not rates:
        raise DataError(" ".join(caveats(name, found, k)[0] for name, found in assessments.items()))

    def judge_pair(name: str, other: str, level: float) -> Verdict | None:
        return assessments[name].against(assessments[other], level) if other in rates else None

    verdicts = judge_all(list(rates), options.baseline or next(iter(rates)), judge_pair, options.significance)
    page = lists_page(assessments, verdicts, evidence.name, k, options.significance)
    page.caveats += [caveat for system in systems for caveat in system.caveats]
    if len(systems) > 1 and not verdicts:
        page.caveats.append("There is no verdict: no two of the lists could be judged on the same users.")
    page.audit = [evidence.description, *(system.description for system in systems)]
    effective_rows = {name: rate.effective_rows for name, rate in rates.items()}
    return Evaluation(folder, estimates_frame(assessments, options.significance), effective_rows, verdicts, page)


def _assess(system: System, evidence: Evidence) -> Assessment:
    """Number the ids, keep the users who have both a list and a row, and refuse lists that avoid random rows."""
    rows = evidence.rows[system.may_judge]
    items, item_ids = pd.factorize(system.lists["item_id"])
    numbered_items = evidence.item_ids.get_indexer(item_ids)
    is_new = numbered_items < 0
    numbered_items[is_new] = len(evidence.item_ids) + np.arange(is_new.sum())
    users = evidence.user_ids.get_indexer(system.lists["user_id"])
    has_rows = np.isin(users, rows.users)
    if not has_rows.any():
        raise DataError(
            f"{system.name} has no list for any user of {evidence.name}, such as {evidence.user_ids[rows.users[0]]!r}. "
            "Ids are compared as text."
        )
    lists = Lists(users[has_rows], numbered_items[items[has_rows]])
    assessment = Assessment(rows[np.isin(rows.users, lists.users)], lists)
    if rows.propensities is None and assessment.misses_rows:
        raise DataError(
            f"the lists of {system.name} avoid the randomised rows: {assessment.support.found:,} of those fall in "
            f"them, where chance would put about {assessment.support.expected:,.0f}. Lists that hide what a user has "
            "seen, as those of `recommend` do, cannot be judged on it. Give the saved model with --model_dir, or lists "
            "that were made before these rows were shown."
        )
    return assessment


def _check_baseline(baseline: str | None, names: list[str]) -> None:
    if baseline not in (None, BEST, *names):
        hint = suggestion(str(baseline), names)
        raise ConfigError(f"no lists are called '{baseline}'.{hint} Choose {', '.join(names)} or {BEST}.")
