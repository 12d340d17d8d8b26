"""The ``tune`` command."""

import logging
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Unpack

import pandas as pd
from ray import tune as ray_tune

from recbole_lcdr.arguments import TuneArguments
from recbole_lcdr.errors import UnfinishedError
from recbole_lcdr.experiments.cluster import Allotment, ray_session
from recbole_lcdr.experiments.jobs import run_jobs, seeded_jobs
from recbole_lcdr.experiments.tuning.design import Design, design_search
from recbole_lcdr.experiments.tuning.schedulers import make_scheduler
from recbole_lcdr.experiments.tuning.searcher import RecordingSearcher
from recbole_lcdr.experiments.tuning.space import Point
from recbole_lcdr.experiments.tuning.trainable import trainable_for, without_test
from recbole_lcdr.experiments.tuning.trials import TrialRecord, Trials
from recbole_lcdr.experiments.winner import pick_winner
from recbole_lcdr.files import write_json, write_text
from recbole_lcdr.ownership import claim, output_path, search_work
from recbole_lcdr.progress import progress_bar
from recbole_lcdr.protocols.audit import EVALUATION_NOTES
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.records import PARTS, Figures, Part, RunRecord
from recbole_lcdr.reports.figures import save_figure, search_figure
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.settings.resolve import as_yaml
from recbole_lcdr.settings.sections import Settings
from recbole_lcdr.settings.tune import TuneOptions
from recbole_lcdr.spreadsheet import write_csv

logger = logging.getLogger(__name__)


@dataclass
class SearchResult:
    """A finished search.

    Attributes:
        best: The winner's value of each searched setting.
        trials: The content of ``trials.csv``.
        valid: The winner's validation figures, as means over the seeds that it was retrained on.
        test: The same on the test rows.
        test_unseen: The same on the test pairs that are not in the log.
        output_dir: The search's folder.
        note: What the test rows are, and so how far to trust the figures.
    """

    best: Point
    trials: pd.DataFrame
    valid: Figures
    test: Figures
    test_unseen: Figures
    output_dir: Path
    note: str

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.trials["status"].value_counts().items())
        best = ", ".join(f"{key}={value}" for key, value in self.best.items())
        lines = [f"{len(self.trials)} trials: {counts}.", f"Best on validation: {best}"]
        for part in PARTS:
            if figures := getattr(self, part):
                lines.append(f"{part:<12}" + "  ".join(f"{name} {value:.4f}" for name, value in figures.items()))
        return "\n".join([*lines, self.note, f"Rerun it with --config_files={self.output_dir / 'best.yaml'}"])


def tune(**arguments: Unpack[TuneArguments]) -> SearchResult:
    """Search a model's settings on validation rows, then retrain the winner over several seeds and test it once.

    Called again with the same ``output_dir``, it runs only the trials that are missing.

    Args:
        **arguments: The options of ``tune``, and the settings that all trials share, as for ``train``.
    """
    planned = plan("tune", arguments)
    options, [settings] = planned.options, planned.settings
    design = design_search(options, settings, fixed=planned.given)
    folder = output_path(settings.run.output_dir, "tune", settings.data.dataset)
    with claim(folder, search_work(), overwrite=options.overwrite):
        split = load_split(settings)
        trials = Trials(folder, design.identity(without_test(split).digest), design.n_trials, options.overwrite)
        n_missing = len(trials.missing())
        logger.info(
            "%d of %d trials to do. If stopped, add --output_dir=%s to resume.", n_missing, design.n_trials, folder
        )
        try:
            if n_missing:
                _run_trials(trials, design, split)
        finally:
            table = trials.table(list(design.space))
            if len(table):
                write_csv(folder / "trials.csv", table)

        winner = _winner(trials, design)
        best_settings = settings.replace(**winner.settings)
        write_text(folder / "best.yaml", as_yaml(best_settings))
        scored = [record.model_dump() for record in trials.ended if record.score is not None]
        save_figure(search_figure(scored, trials.score_name), folder / "search")

        runs = _retrain(f"trial {winner.trial}", best_settings, split, folder, options)
        valid, test, test_unseen = (_means(runs, part) for part in PARTS)
        figures = {"valid": valid, "test": test, "test_unseen": test_unseen}
        write_json(folder / "result.json", {"best": winner.settings, "seeds": [run.seed for run in runs], **figures})
    return SearchResult(winner.settings, table, valid, test, test_unseen, folder, EVALUATION_NOTES[split.protocol.kind])


def _run_trials(trials: Trials, design: Design, split: Split) -> None:
    options, settings = design.options, design.settings
    n_missing = len(trials.missing())
    with (
        ray_session(options.ray_address, options.workers, settings.run.gpu_id) as scratch,
        redirect_stdout(sys.stderr),
        progress_bar(
            "trials", design.n_trials, "trial", settings.run.show_progress, design.n_trials - n_missing
        ) as bar,
    ):
        allotment = Allotment.of(options, settings)
        mode = "max" if design.bigger_is_better else "min"
        ray_tune.run(
            trainable_for(settings, split, options.seeds_per_trial),
            resources_per_trial={"cpu": 1, "gpu": allotment.gpus},
            metric=design.score_name,
            mode=mode,
            search_alg=RecordingSearcher(trials, design.proposer(trials.ended), design.score_name, mode, bar.update),
            scheduler=make_scheduler(options),
            num_samples=n_missing,
            max_concurrent_trials=options.workers or allotment.at_a_time,
            reuse_actors=True,
            max_failures=2,  # A trial whose node or process is lost starts again elsewhere.
            raise_on_failed_trial=False,
            storage_path=str(scratch),
            trial_dirname_creator=lambda trial: trial.trial_id,
            verbose=0,
        )


def _winner(trials: Trials, design: Design) -> TrialRecord:
    if missing := trials.missing():
        raise UnfinishedError(
            f"the search is unfinished: {len(missing)} trials remain. Add --output_dir={trials.folder} to resume."
        )
    ended = trials.ended
    scores = {position: [record.score] for position, record in enumerate(ended) if record.score is not None}
    if not scores:
        raise UnfinishedError(f"every trial failed; the first because {ended[0].failure}")
    return ended[pick_winner(scores, design.bigger_is_better)]


def _retrain(label: str, settings: Settings, split: Split, folder: Path, options: TuneOptions) -> list[RunRecord]:
    jobs = seeded_jobs(label, settings, options.seeds)
    runs, failures = run_jobs(jobs, {"main": split}, folder, options, settings.run.show_progress)
    if failures:
        raise UnfinishedError(f"retraining the winner failed with {failures[label]}")
    return runs


def _means(runs: list[RunRecord], part: Part) -> Figures:
    return {metric: fmean(run.figures(part)[metric] for run in runs) for metric in runs[0].figures(part)}
