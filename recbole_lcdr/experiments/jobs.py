"""Many runs: kept on disk as each one finishes, so that a killed study resumes."""

import gc
import logging
import os
import re
import signal
import sys
import threading
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from joblib.externals.loky import ProcessPoolExecutor, cpu_count, process_executor
from tqdm import tqdm

from recbole_lcdr.data.split import Split
from recbole_lcdr.errors import ConfigError, LCDRError
from recbole_lcdr.experiments.run import Run
from recbole_lcdr.files import read_json, write_json
from recbole_lcdr.progress import progress_bar
from recbole_lcdr.settings.identity import identity, refuse_mixing
from recbole_lcdr.settings.sections import Settings

Record = dict[str, Any]
CRASH = "its process died; it may have run out of memory"
logger = logging.getLogger(__name__)
_worker_splits: dict[str, Split] = {}


@dataclass(frozen=True)
class Job:
    label: str
    settings: Settings
    data: str = "main"  # Which of the study's splits.
    test: bool = True

    @property
    def file_stem(self) -> str:
        return f"{re.sub(r'[^A-Za-z0-9.=-]+', '_', self.label)[:80]}-{zlib.crc32(self.label.encode()):08x}"


def seeded_jobs(label: str, settings: Settings, n_seeds: int, **fields: Any) -> list[Job]:
    quiet = settings | {"show_progress": False}
    return [Job(label, quiet | {"seed": settings["seed"] + offset}, **fields) for offset in range(n_seeds)]


def run_jobs(
    jobs: Sequence[Job], splits: Mapping[str, Split], folder: Path, options: Settings, show_progress: bool
) -> tuple[list[Record], dict[str, str]]:
    """Run the jobs that ``folder`` lacks. Returns the records, in the jobs' order, and each failing label's error."""

    def path(job: Job) -> Path:
        return folder / "runs" / f"{job.file_stem}-{job.settings['seed']}.json"

    def stamp(job: Job) -> Settings:
        return identity(job.settings, splits[job.data].digest) | {"seed": None}

    stored = {}
    for job in {job.label: job for job in jobs}.values():
        for file in folder.glob(f"runs/{job.file_stem}-*.json"):
            stored[file] = read_record(file)
            refuse_mixing(stored[file]["identity"], stamp(job), folder)
    missing = [job for job in jobs if path(job) not in stored]
    logger.info("%d of %d runs to do. If stopped, add --output_dir=%s to resume.", len(missing), len(jobs), folder)
    failures: dict[str, str] = {}
    with progress_bar("runs", len(jobs), "run", show_progress, len(jobs) - len(missing)) as bar:
        for job, record in _execute(missing, splits, options):
            if "error" not in record:
                stored[path(job)] = record | {"label": job.label, "identity": stamp(job)}
                write_json(path(job), stored[path(job)])
            elif job.label not in failures:
                failures[job.label] = f"seed {job.settings['seed']}: {record['error']}"
                logger.warning("%s failed with %s", job.label, failures[job.label])
            bar.update()
    return [stored[path(job)] for job in jobs if path(job) in stored], failures


def read_record(file: Path) -> Record:
    try:
        return read_json(file)
    except ValueError:
        raise ConfigError(f"{file} is damaged. Delete it, and that work will be done again.") from None


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, LCDRError) else f"{type(error).__name__}: {error}"


def execute_job(job: Job, split: Split) -> Record:
    try:
        run = Run(job.settings, split)
        record = run.fit()
        if job.test:
            figures, _, per_user = run.score_test()
            record |= figures | {"per_user": per_user}
        return record
    except Exception as error:
        return {"error": describe_failure(error)}


def _execute(jobs: list[Job], splits: Mapping[str, Split], options: Settings) -> Iterator[tuple[Job, Record]]:
    if not jobs:
        return iter(())
    if options["ray_address"]:
        from recbole_lcdr.experiments.tuning.cluster import execute_on_ray

        return execute_on_ray(jobs, splits, options)
    if options["workers"] == 1:
        return ((job, execute_job(job, splits[job.data])) for job in jobs)
    return _execute_in_processes(jobs, splits, min(options["workers"] or cpu_count(), len(jobs)))


def _execute_in_processes(jobs: list[Job], splits: Mapping[str, Split], n_workers: int) -> Iterator[tuple[Job, Record]]:
    """Each worker is a pool of its own, so that a crash takes down only the run that caused it."""
    threads = max(1, cpu_count() // n_workers)

    def new_worker() -> ProcessPoolExecutor:
        worker = ProcessPoolExecutor(1, env={"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": str(threads)})
        worker.submit(_start_worker, dict(splits), threads, os.getpid())
        return worker

    waiting, idle = jobs[::-1], [new_worker() for _ in range(n_workers)]
    running: dict[Future, tuple[Job, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                job, worker = waiting.pop(), idle.pop()
                running[worker.submit(_work, job)] = job, worker
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, worker = running.pop(future)
                crashed = isinstance(future.exception(), BrokenExecutor)
                idle.append(new_worker() if crashed else worker)
                yield job, {"error": CRASH} if crashed else future.result()
    finally:
        for worker in [*idle, *(worker for _, worker in running.values())]:
            worker.shutdown(kill_workers=True)


def _start_worker(splits: dict[str, Split], threads: int, parent: int) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.dup2(2, 1)  # What a model prints is no result.
    threading.Thread(target=exit_with_parent, daemon=True).start()
    tqdm.set_lock(threading.RLock())  # Its default is a semaphore, which a killed worker leaks with a warning.
    # loky takes 300 MB of growth for a leak, and would replace this worker with one that lacks the data.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    torch.set_num_threads(threads)
    _worker_splits.update(splits)
    gc.freeze()  # The pool collects garbage between jobs.


def _work(job: Job) -> Record:
    return execute_job(job, _worker_splits[job.data])
