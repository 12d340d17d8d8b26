"""The runs of one data set, and the means and verdicts that follow from them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import JsonValue

from recbole_lcdr.data.features import Features
from recbole_lcdr.evaluation.statistics import Gaps, Verdict, judge, judge_all
from recbole_lcdr.records import Figures, Part, RunRecord
from recbole_lcdr.reports.tables import NO_FIGURE
from recbole_lcdr.reports.wording import advice, metric_title, numbers, sentence

Reading = Callable[[RunRecord], float | None]  # One number of a run, if the run has it.


def figure(part: Part, metric: str) -> Reading:
    """The reading of one metric."""
    return lambda run: run.figures(part).get(metric)


@dataclass(frozen=True)
class Method:
    """What a label stands for: what the method learns from, and its settings."""

    information: str
    settings: Mapping[str, JsonValue]


@dataclass(frozen=True)
class SplitRuns:
    """The runs on one split, by label.

    Attributes:
        scored_users: For each part, whose values a run's ``per_user`` holds.
    """

    split_seed: int
    runs: Mapping[str, Sequence[RunRecord]]
    scored_users: Mapping[Part, np.ndarray]


@dataclass(frozen=True)
class DataFacts:
    """What a reader must know about a data set.

    Attributes:
        audit: Its audit, in words.
        bias: Why its figures are biased. Empty if its test rows are randomised.
        random_users: How many users have randomised rows.
        has_overlap: Whether some test pairs are also in the training log.
        is_papers: Whether it is one of the paper's data sets, which keep the paper's protocol.
        paper: The paper's figures by method, if the data's counts are the paper's.
    """

    name: str
    audit: list[str]
    bias: str
    random_users: int
    has_overlap: bool
    is_papers: bool
    paper: Mapping[str, Figures]
    user_features: Features

    @property
    def mark(self) -> str:
        """What follows a title over its figures."""
        return " (biased)" if self.bias else ""


@dataclass(frozen=True)
class Summary:
    """A study's runs on one data set.

    Attributes:
        metric: The one that verdicts are about.
    """

    data: DataFacts
    splits: Sequence[SplitRuns]
    methods: Mapping[str, Method]
    metric: str
    significance: float
    decimals: int

    @property
    def verdict_part(self) -> Part:
        """Pairs that a model could have remembered decide no verdict, except where the paper's protocol has them."""
        return "test_unseen" if self.data.has_overlap and not self.data.is_papers else "test"

    @property
    def all_runs(self) -> list[RunRecord]:
        return [run for label in self.methods for run in self.runs(label)]

    @property
    def test_metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for run in self.all_runs for metric in run.figures("test")))

    @property
    def seeds(self) -> list[int]:
        return sorted({run.seed for run in self.all_runs})

    @property
    def split_seeds(self) -> list[int]:
        return [split.split_seed for split in self.splits]

    @property
    def source(self) -> str:
        """The data set, its splits and the seeds, in a sentence."""
        bias = " Its test rows are not randomised, so these figures are biased." if self.data.bias else ""
        return f"Data set {self.data.name}; split seed {numbers(self.split_seeds)}; seed {numbers(self.seeds)}.{bias}"

    def runs(self, label: str) -> list[RunRecord]:
        """A label's runs on all splits."""
        return [run for split in self.splits for run in split.runs.get(label, ())]

    def values(self, label: str, reading: Reading) -> np.ndarray:
        """One value for each run that has it."""
        return np.array([value for value in map(reading, self.runs(label)) if value is not None], dtype=float)

    def seed_means(self, label: str, part: Part) -> np.ndarray:
        """For each seed, the verdict's metric averaged over the splits."""
        by_seed = defaultdict(list)
        for run in self.runs(label):
            if self.metric in run.figures(part):
                by_seed[run.seed].append(run.figures(part)[self.metric])
        return np.array([np.mean(values) for values in by_seed.values()])

    def spread(self, label: str, reading: Reading, decimals: int | None = None) -> str:
        """Mean ± standard deviation over runs."""
        values, decimals = self.values(label, reading), self.decimals if decimals is None else decimals
        if len(values) < 2:
            return f"{values[0]:.{decimals}f}" if len(values) else NO_FIGURE
        return f"{values.mean():.{decimals}f} ± {values.std(ddof=1):.{decimals}f}"

    def verdicts(self, labels: Sequence[str], baseline: str, part: Part | None = None) -> dict[str, Verdict]:
        """Each label against the baseline, or against the ``best`` of the others, corrected for their number."""
        finished = [label for label in labels if self.runs(label)]
        return judge_all(finished, baseline, partial(self._judge, part or self.verdict_part), self.significance)

    def sentence(self, label: str, verdict: Verdict) -> str:
        """A verdict in words, with what would settle it."""
        pairs = " on unseen pairs" if self.verdict_part == "test_unseen" else ""
        text = sentence(label, verdict, f"{metric_title(self.metric)} {verdict.interval}{pairs}")
        if self.data.bias and verdict.limit == "users":
            return text  # More users of a biased test would settle nothing.
        return text + advice(verdict, self.data.random_users, "randomised users")

    def _judge(self, part: Part, label: str, baseline: str, level: float) -> Verdict | None:
        """The verdict from the seeds that both have finished on every split."""
        ours, theirs = ([_per_user(split, name, part) for split in self.splits] for name in (label, baseline))
        seeds = sorted(set.intersection(*map(set, ours + theirs)))
        if not seeds:
            return None
        gaps = [
            Gaps(np.array([np.subtract(first[seed], second[seed]) for seed in seeds]), split.scored_users[part])
            for split, first, second in zip(self.splits, ours, theirs, strict=True)
        ]
        return judge(gaps, level)


def _per_user(split: SplitRuns, label: str, part: Part) -> dict[int, list[float]]:
    """Each seed's values, for the seeds that have any."""
    return {run.seed: run.per_user[part] for run in split.runs.get(label, ()) if run.per_user and part in run.per_user}
