"""A Ray cluster as a pool of workers."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace

import ray

from recbole_lcdr.experiments.cluster import Allotment, on_allotted_gpu, ray_session
from recbole_lcdr.experiments.jobs.job import CRASH, Failure, Job, Outcome, execute
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.settings.options import ManyRunsOptions


class RayPool:
    """Each job is a Ray task, and each split is put into the object store once."""

    def __init__(self, splits: Mapping[str, Split], size: int, gpus_per_job: float) -> None:
        self.size = size
        self._splits = {name: ray.put(split) for name, split in splits.items()}
        # max_calls=0 keeps a GPU worker, and its imports, for the next job.
        self._task = ray.remote(num_cpus=1, num_gpus=gpus_per_job, max_calls=0)(execute)

    def submit(self, job: Job) -> Future[Outcome]:
        placed = replace(job, settings=on_allotted_gpu(job.settings))
        return self._task.remote(placed, self._splits[job.data]).future()

    def collect(self, done: Future[Outcome]) -> Outcome:
        try:
            return done.result()
        except ray.exceptions.WorkerCrashedError:
            return CRASH
        except ray.exceptions.RayError as error:
            return Failure(f"{str(error).strip().splitlines()[-1]} Is recbole-lcdr installed on every node?")


@contextmanager
def ray_pool(jobs: Sequence[Job], splits: Mapping[str, Split], options: ManyRunsOptions) -> Iterator[RayPool]:
    with ray_session(options.ray_address):
        # Ray queues what does not fit, and a long queue is what makes a cluster scale up.
        yield RayPool(splits, options.workers or len(jobs), Allotment.of(options, jobs[0].settings).gpus)
