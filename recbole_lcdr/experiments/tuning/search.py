"""The ``tune`` command."""

import logging
import math
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from ray import tune as ray_tune

from recbole_lcdr.data.audit import EVALUATION_NOTES
from recbole_lcdr.data.split import Split
from recbole_lcdr.errors import ConfigError, UnfinishedError
from recbole_lcdr.experiments.jobs import Record, run_jobs, seeded_jobs
from recbole_lcdr.experiments.run import output_folder
from recbole_lcdr.experiments.tuning.cluster import ray_session, resources_per_run, runs_at_a_time
from recbole_lcdr.experiments.tuning.schedulers import make_scheduler
from recbole_lcdr.experiments.tuning.searcher import RecordingSearcher
from recbole_lcdr.experiments.tuning.space import Space, grid_size, load_space
from recbole_lcdr.experiments.tuning.trainable import score_name, trainable_for, without_test
from recbole_lcdr.files import write_json, write_text
from recbole_lcdr.progress import progress_bar
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.reports.figures import save_figure, search_figure
from recbole_lcdr.settings.identity import identity
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.settings.resolve import as_yaml
from recbole_lcdr.settings.run import bigger_is_better
from recbole_lcdr.settings.sections import Settings
from recbole_lcdr.spreadsheet import write_csv

MAX_TRIALS = 100_000
_DEFAULT_TRIALS = 20
logger = logging.getLogger(__name__)


@dataclass
class SearchResult:
    """``valid``, ``test`` and ``test_unseen`` are the winner's means over the seeds that it was retrained on."""

    best: Settings
    trials: pd.DataFrame
    valid: dict[str, float]
    test: dict[str, float]
    test_unseen: dict[str, float]
    output_dir: Path
    note: str

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.trials["status"].value_counts().items())
        lines = [f"{len(self.trials)} trials: {counts}.", "Best on validation: "]
        lines[-1] += ", ".join(f"{key}={value}" for key, value in self.best.items())
        for name in ("valid", "test", "test_unseen"):
            lines.append(f"{name:<12}" + "  ".join(f"{key} {value:.4f}" for key, value in getattr(self, name).items()))
        return "\n".join([*lines, self.note, f"Rerun it with --config_files={self.output_dir / 'best.yaml'}"])


def tune(**arguments: Any) -> SearchResult:
    """Search a model's settings on validation rows, then retrain the winner over several seeds and test it once.

    Called again with the same ``output_dir``, it runs only the trials that are missing.
    """
    planned = plan("tune", arguments)
    options, [settings] = planned.options, planned.settings
    space = load_space(options["params_file"], settings["model"], planned.given)
    kind, n_trials = _strategy(options, space)
    split = load_split(settings)
    metric, mode = score_name(settings), "max" if bigger_is_better(settings["valid_metric"]) else "min"
    stamp = identity(settings, without_test(split).digest) | {"search": kind, "space": repr(space)}
    stamp |= {key: options[key] for key in ("scheduler", "grace_epochs", "seeds_per_trial")}
    with output_folder(settings, "tune") as folder:
        searcher = RecordingSearcher(space, kind, n_trials, settings["seed"], metric, mode, folder, stamp)
        logger.info(
            "%d of %d trials to do. If stopped, add --output_dir=%s to resume.",
            len(searcher.missing()),
            searcher.n_trials,
            folder,
        )
        try:
            if searcher.missing():
                _search(searcher, settings, split, options)
        finally:
            records = [searcher.records[number] for number in sorted(searcher.records)]
            trials = _trial_table(records, space, metric)
            if records:
                write_csv(folder / "trials.csv", trials)
        if missing := searcher.missing():
            raise UnfinishedError(
                f"the search is unfinished: {len(missing)} trials remain. Add --output_dir={folder} to resume."
            )
        scored = [record for record in records if record["score"] is not None]
        if not scored:
            raise UnfinishedError(f"every trial failed; the first because {records[0]['failure']}")
        winner = (max if mode == "max" else min)(scored, key=lambda record: record["score"])
        best = {key: settings.replace(**winner["settings"]).flat()[key] for key in winner["settings"]}
        write_text(folder / "best.yaml", as_yaml(settings | best))
        save_figure(search_figure(scored, metric), folder / "search")
        jobs = seeded_jobs(f"trial {winner['trial']}", settings | best, options["seeds"])
        runs, failures = run_jobs(jobs, {"main": split}, folder, options, settings["show_progress"])
        if failures:
            raise UnfinishedError(f"retraining the winner failed with {next(iter(failures.values()))}")
        means = {
            part: pd.DataFrame(run[part] for run in runs).mean().to_dict() for part in ("valid", "test", "test_unseen")
        }
        write_json(folder / "result.json", {"best": best, "seeds": [run["seed"] for run in runs], **means})
    return SearchResult(best, trials, **means, output_dir=folder, note=EVALUATION_NOTES[split.evaluation])


def _strategy(options: Settings, space: Space) -> tuple[str, int]:
    size, wanted = grid_size(space), options["num_samples"]
    is_own_grid = options["params_file"] and size < math.inf
    kind = options["search"] or ("grid" if is_own_grid and (wanted or size) >= size else "random")
    if kind == "grid" and size == math.inf:
        raise ConfigError("a grid needs a list of values for every setting. Replace the ranges or use --search=random.")
    if kind == "grid" and size > (wanted or MAX_TRIALS):
        raise ConfigError(f"the grid has {size:,} points, more than {wanted or MAX_TRIALS:,}. Use --search=random.")
    return kind, int(size if kind == "grid" else min(size, wanted or _DEFAULT_TRIALS))


def _search(searcher: RecordingSearcher, settings: Settings, split: Split, options: Settings) -> None:
    done = searcher.n_trials - len(searcher.missing())
    with (
        ray_session(options["ray_address"], options["workers"]) as scratch,
        redirect_stdout(sys.stderr),
        progress_bar("trials", searcher.n_trials, "trial", settings["show_progress"], done) as bar,
    ):
        searcher.on_record = bar.update
        trainable = trainable_for(settings, split, options["seeds_per_trial"])
        resources = resources_per_run(options, settings["use_gpu"])
        ray_tune.run(
            trainable,
            resources_per_trial=resources,
            metric=searcher.metric,
            mode=searcher.mode,
            search_alg=searcher,
            scheduler=make_scheduler(options),
            num_samples=len(searcher.missing()),
            max_concurrent_trials=runs_at_a_time(options, resources),
            reuse_actors=True,
            max_failures=2,  # A trial whose node or process is lost starts again elsewhere.
            raise_on_failed_trial=False,
            storage_path=str(scratch),
            trial_dirname_creator=lambda trial: trial.trial_id,
            verbose=0,
        )


def _trial_table(records: list[Record], space: Space, metric: str) -> pd.DataFrame:
    def cell(value: Any) -> Any:
        return str(value) if isinstance(value, list | dict) else value

    rows = [
        [record["trial"], *(cell(record["settings"][key]) for key in space)]
        + [record[key] for key in ("score", "status", "epochs", "seconds", "failure")]
        for record in records
    ]
    return pd.DataFrame(rows, columns=["trial", *space, metric, "status", "epochs", "seconds", "failure"])
