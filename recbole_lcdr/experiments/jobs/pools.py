"""Handing jobs to a pool of workers, whichever kind it is."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from recbole_lcdr.experiments.jobs.job import Job, Outcome, execute
from recbole_lcdr.experiments.jobs.processes import ProcessPool, count_workers
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.settings.options import ManyRunsOptions


class Pool(Protocol):
    """Workers that can have ``size`` jobs at a time."""

    size: int

    def submit(self, job: Job) -> Future[Outcome]: ...

    def collect(self, done: Future[Outcome]) -> Outcome:
        """The outcome of a submitted job, which is a failure if its worker was lost."""


class InThisProcess:
    """The pool for ``workers=1``, which pays for no start-up and lets a debugger see the model."""

    size = 1

    def __init__(self, splits: Mapping[str, Split]) -> None:
        self._splits = splits

    def submit(self, job: Job) -> Future[Outcome]:
        done: Future[Outcome] = Future()
        done.set_result(execute(job, self._splits[job.data]))
        return done

    def collect(self, done: Future[Outcome]) -> Outcome:
        return done.result()


def open_pool(
    jobs: Sequence[Job], splits: Mapping[str, Split], options: ManyRunsOptions
) -> AbstractContextManager[Pool]:
    if options.ray_address:
        from recbole_lcdr.experiments.jobs.on_ray import ray_pool  # Ray is slow to import.

        return ray_pool(jobs, splits, options)
    if options.workers == 1:
        return nullcontext(InThisProcess(splits))
    return ProcessPool(splits, min(count_workers(options, jobs[0].settings), len(jobs)))


def outcomes(pool: Pool, jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
    """Keep ``pool`` busy with ``jobs``, and yield each as it ends."""
    waiting = deque(jobs)
    running: dict[Future[Outcome], Job] = {}
    while waiting or running:
        while waiting and len(running) < pool.size:
            job = waiting.popleft()
            running[pool.submit(job)] = job
        for done in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(done), pool.collect(done)
