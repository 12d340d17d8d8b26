"""Worker processes on this machine. They are loky's, which need no ``if __name__ == "__main__"`` in a user's script."""

import gc
import os
import signal
import threading
import time
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Self

import psutil
import torch
from joblib import cpu_count
from tqdm import tqdm

from recbole_lcdr.experiments.jobs.job import CRASH, Job, Outcome, execute
from recbole_lcdr.experiments.jobs.loky_internals import ProcessPoolExecutor, allow_memory_to_grow
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.settings.options import ManyRunsOptions
from recbole_lcdr.settings.sections import Settings

_held_split: Split  # In a worker process: the data of its latest job.


def count_workers(options: ManyRunsOptions, settings: Settings) -> int:
    """One per core unless ``workers`` is set, and no more than fit on the one GPU that they would all use."""
    wanted = options.workers or cpu_count()
    uses_gpu = settings.run.use_gpu and settings.run.gpu_id is not None and torch.cuda.is_available()
    return min(wanted, int(1 / options.gpus_per_run)) if uses_gpu else wanted


class ProcessPool:
    """``size`` worker processes that share the cores evenly. They are killed when the ``with`` block ends."""

    def __init__(self, splits: Mapping[str, Split], size: int) -> None:
        self.size = size
        self._splits = splits
        self._n_threads = max(1, cpu_count() // size)
        self._idle = [_Worker(self._n_threads) for _ in range(size)]
        self._busy: dict[Future[Outcome], _Worker] = {}

    def submit(self, job: Job) -> Future[Outcome]:
        worker = self._idle.pop()
        future = worker.submit(job, self._splits[job.data])
        self._busy[future] = worker
        return future

    def collect(self, done: Future[Outcome]) -> Outcome:
        worker = self._busy.pop(done)
        if isinstance(done.exception(), BrokenExecutor):
            self._idle.append(_Worker(self._n_threads))
            return CRASH
        self._idle.append(worker)
        return done.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for worker in [*self._idle, *self._busy.values()]:
            worker.kill()


class _Worker:
    """One process with an executor of its own, so that a crash takes down only the run that caused it."""

    def __init__(self, n_threads: int) -> None:
        limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(n_threads))
        self._executor = ProcessPoolExecutor(1, env=limits)
        self._executor.submit(_start, n_threads, os.getpid())
        self._held_data: str | None = None

    def submit(self, job: Job, split: Split) -> Future[Outcome]:
        """The split travels only if the process does not hold it already."""
        is_held, self._held_data = job.data == self._held_data, job.data
        return self._executor.submit(_execute, job, None if is_held else split)

    def kill(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _start(n_threads: int, parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.dup2(2, 1)  # What a model prints is no result.
    threading.Thread(target=_exit_with, args=[parent_id], daemon=True).start()
    tqdm.set_lock(threading.RLock())  # Its default is a semaphore, which a killed worker leaks with a warning.
    allow_memory_to_grow()
    torch.set_num_threads(n_threads)
    gc.freeze()  # The executor collects garbage between jobs, and need not look through the libraries for it.


def _exit_with(parent_id: int) -> None:
    """A killed parent cannot stop its workers, so each watches for that."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def _execute(job: Job, new_split: Split | None) -> Outcome:
    global _held_split
    if new_split is not None:
        _held_split = new_split
    return execute(job, _held_split)
