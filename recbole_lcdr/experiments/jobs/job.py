"""One of many runs, and what comes of it."""

from dataclasses import dataclass

from recbole_lcdr.errors import LCDRError
from recbole_lcdr.experiments.run import Run
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.records import RunRecord
from recbole_lcdr.settings.sections import Settings


@dataclass(frozen=True)
class Job:
    """One model to train with one seed.

    Attributes:
        label: Its name in the study. Jobs with one label differ only in their seed.
        data: Which of the study's splits it trains on.
        test: Whether it is scored on the test rows too.
    """

    label: str
    settings: Settings
    data: str = "main"
    test: bool = True


@dataclass(frozen=True)
class Failure:
    """Why a job gave no record."""

    reason: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        return cls(str(error) if isinstance(error, LCDRError) else f"{type(error).__name__}: {error}")


Outcome = RunRecord | Failure
CRASH = Failure("its process died; it may have run out of memory")


def seeded_jobs(label: str, settings: Settings, n_seeds: int, data: str = "main", test: bool = True) -> list[Job]:
    """A job for each of ``n_seeds`` seeds, counting up from the one in ``settings``."""
    seeds = range(settings.run.seed, settings.run.seed + n_seeds)
    return [Job(label, settings.replace(seed=seed, show_progress=False), data, test) for seed in seeds]


def execute(job: Job, split: Split) -> Outcome:
    """Train here and now. Whatever a model raises is its own failure, and must not end the study."""
    try:
        run = Run(job.settings, split)
        record = run.fit()
        return run.tested(record)[0] if job.test else record.replace(codes=None)
    except Exception as error:
        return Failure.of(error)
