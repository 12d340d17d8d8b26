"""What ``compare`` and ``reproduce`` share: every method over every seed, split and data set."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recbole_lcdr.errors import ConfigError, DataError, UnfinishedError
from recbole_lcdr.evaluation.pooled import POOLED_AUC
from recbole_lcdr.evaluation.verdict_metric import scored_users, verdict_metric
from recbole_lcdr.experiments.jobs import Job, run_jobs, seeded_jobs
from recbole_lcdr.ownership import claim, output_path
from recbole_lcdr.protocols.audit import EVALUATION_NOTES, audit, audit_lines
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.records import Part, RunRecord
from recbole_lcdr.reports.paper import is_papers_dataset, paper_figures
from recbole_lcdr.reports.report import STUDY
from recbole_lcdr.reports.summary import DataFacts, Method, SplitRuns, Summary
from recbole_lcdr.settings.plans import StudyPlan
from recbole_lcdr.settings.sections import Settings, SourceSettings

Methods = Mapping[str, Settings]  # By label, on one data set.


class _Place(NamedTuple):
    """Where a job's runs belong in the report."""

    dataset: int
    split_seed: int
    label: str


@dataclass
class Study:
    """A study's plan, its folder, and the splits that it has loaded."""

    plan: StudyPlan
    folder: Path

    def __post_init__(self) -> None:
        self.splits: dict[str, Split] = {}

    def split_key(self, settings: Settings) -> str:
        """The key in ``splits`` of the data that these settings name. It is loaded once, for all methods and seeds."""
        source = SourceSettings(settings.data, settings.simulator, settings.protocol)
        key = repr(source)
        if key not in self.splits:
            self.splits[key] = load_split(source)
            if not len(self.splits[key].test):
                raise DataError(
                    f"'{source.data.dataset}' has no test rows, so there is nothing to compare on. Add randomised "
                    "rows, or enough of a log to hold some out."
                )
        return key

    def split(self, settings: Settings) -> Split:
        """The data that these settings name."""
        return self.splits[self.split_key(settings)]

    def run(self, datasets: Sequence[Methods]) -> tuple[list[Summary], dict[str, str]]:
        """Do the runs that the folder lacks. Returns a summary for each data set, and each failing label's error."""
        jobs: list[Job] = []
        places: dict[str, _Place] = {}
        for number, methods in enumerate(datasets):
            for split_seed in self._split_seeds(methods):
                # The first split's runs have plain labels, so a study of one split can grow into one of several.
                is_first = not jobs
                for label, settings in methods.items():
                    job_label = label if is_first else f"{label} on {settings.data.dataset}, split {split_seed}"
                    on_split = settings.replace(split_seed=split_seed)
                    jobs += seeded_jobs(job_label, on_split, self.plan.options.seeds, data=self.split_key(on_split))
                    places[job_label] = _Place(number, split_seed, label)
        records, failures = run_jobs(jobs, self.splits, self.folder, self.plan.options, self.plan.shared.show_progress)
        if not records:
            raise UnfinishedError("every run failed; see the reasons above.")
        runs: dict[_Place, list[RunRecord]] = defaultdict(list)
        for record in records:
            runs[places[str(record.label)]].append(record)
        return [self._summary(number, methods, runs) for number, methods in enumerate(datasets)], failures

    def _split_seeds(self, methods: Methods) -> list[int]:
        return self.plan.split_seeds or [next(iter(methods.values())).protocol.split_seed]

    def _summary(self, number: int, methods: Methods, runs: Mapping[_Place, list[RunRecord]]) -> Summary:
        settings = next(iter(methods.values()))
        first_split = self.split(settings)
        metric = verdict_metric(settings.run, first_split)
        by_split = []
        for split_seed in self._split_seeds(methods):
            split = self.split(settings.replace(split_seed=split_seed))
            found = {label: runs[place] for label in methods if (place := _Place(number, split_seed, label)) in runs}
            self._refuse_unpooled(found, metric)
            users: dict[Part, np.ndarray] = {
                "test": scored_users(split.test, metric),
                "test_unseen": scored_users(split.test[split.test_is_unseen], metric),
            }
            by_split.append(SplitRuns(split_seed, found, users))
        described = {label: _described(method, by_split[0].runs.get(label, ())) for label, method in methods.items()}
        significance, decimals = self.plan.options.significance, settings.run.metric_decimal_place
        return Summary(_facts(first_split), by_split, described, metric, significance, decimals)

    def _refuse_unpooled(self, runs: Mapping[str, list[RunRecord]], metric: str) -> None:
        if metric == POOLED_AUC and any(run.verdict_metric is None for found in runs.values() for run in found):
            raise ConfigError(
                f"{self.folder} holds runs of release 0.1.0, which could neither stop nor judge a model on so few "
                "randomised rows per user. Choose another output_dir."
            )


@contextmanager
def open_study(plan: StudyPlan, command: str) -> Iterator[Study]:
    """The study, with its folder held until the block ends."""
    folder = output_path(plan.shared.output_dir, command, "-".join(plan.dataset_names)[:60])
    with claim(folder, STUDY, overwrite=plan.options.overwrite):
        yield Study(plan, folder)


def _described(settings: Settings, runs: Sequence[RunRecord]) -> Method:
    """The values are the runs' own: those of an earlier release may have had other defaults."""
    used = runs[0].identity or {} if runs else {}
    keys = [*settings.method.model_dump(), *settings.declared, *(["shuffle_proxies"] * settings.run.shuffle_proxies)]
    return Method(settings.model.information, {key: used[key] for key in keys if key in used})


def _facts(split: Split) -> DataFacts:
    facts, kind = audit(split), split.protocol.kind
    return DataFacts(
        name=split.name,
        audit=audit_lines(facts),
        bias="" if kind == "randomized" else EVALUATION_NOTES[kind],
        random_users=facts["valid_users"] + facts["test_users"],
        has_overlap=facts["test_rows_in_train"] > 0,
        is_papers=is_papers_dataset(split.name) and kind == "randomized",
        paper=paper_figures(facts),
        user_features=split.catalog.user_features,
    )
