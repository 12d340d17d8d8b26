"""Running the jobs whose records a folder lacks."""

import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from recbole_lcdr.experiments.jobs.job import Failure, Job
from recbole_lcdr.experiments.jobs.pools import open_pool, outcomes
from recbole_lcdr.files import write_json
from recbole_lcdr.progress import progress_bar
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.records import RunRecord
from recbole_lcdr.resuming import Resumption, read_record
from recbole_lcdr.settings.identity import Identity
from recbole_lcdr.settings.options import ManyRunsOptions

logger = logging.getLogger(__name__)


class Finished(NamedTuple):
    """The records of the jobs that succeeded, in the jobs' order, and the first reason of each label that failed."""

    records: list[RunRecord]
    failures: dict[str, str]


def run_jobs(
    jobs: Sequence[Job], splits: Mapping[str, Split], folder: Path, options: ManyRunsOptions, show_progress: bool
) -> Finished:
    """Run the jobs that have no record under ``folder/runs``, and write each one's as it ends.

    Args:
        jobs: What to run. A worker holds one split at a time, so jobs on the same split are best kept together.
        splits: The data, under the names that the jobs use.
        folder: A folder that the caller has claimed.
        options: Where to run them, how many at a time, and whether records made with other settings may go.
        show_progress: Draw a progress bar.
    """
    records = _Records(folder, splits)
    records.resume(jobs, options.overwrite)
    missing = [job for job in jobs if records.get(job) is None]
    logger.info("%d of %d runs to do. If stopped, add --output_dir=%s to resume.", len(missing), len(jobs), folder)
    failures: dict[str, str] = {}
    if missing:
        n_done = len(jobs) - len(missing)
        with (
            open_pool(missing, splits, options) as pool,
            progress_bar("runs", len(jobs), "run", show_progress, n_done) as bar,
        ):
            for job, outcome in outcomes(pool, missing):
                if not isinstance(outcome, Failure):
                    records.add(job, outcome)
                elif job.label not in failures:
                    failures[job.label] = f"seed {job.settings.run.seed}: {outcome.reason}"
                    logger.warning("%s failed with %s", job.label, failures[job.label])
                bar.update()
    return Finished([record for job in jobs if (record := records.get(job))], failures)


class _Records:
    """A file for each label and seed."""

    def __init__(self, folder: Path, splits: Mapping[str, Split]) -> None:
        self._folder, self._splits = folder, splits
        self._by_file: dict[Path, RunRecord] = {}

    def resume(self, jobs: Sequence[Job], overwrite: bool) -> None:
        """Read the records of the jobs' labels, for all seeds: a label must not come to mean two things."""
        by_label = defaultdict(list)
        for job in jobs:
            by_label[job.label].append(job)
        # A model's variants are compared with each other, so a new one adds to the old ones' work too.
        unfinished_models = {job.settings.model.name for job in jobs if not self._file(job).exists()}
        for label, seeds in by_label.items():
            files = self._folder.glob(f"runs/{_file_stem(label)}-*.json")
            stored = {file: read_record(file, RunRecord) for file in files}
            identities = {file: record.identity or {} for file, record in stored.items()}
            is_complete = seeds[0].settings.model.name not in unfinished_models
            if Resumption(self._folder, overwrite).keeps(identities, self._identity(seeds[0]), is_complete):
                self._by_file |= stored

    def get(self, job: Job) -> RunRecord | None:
        return self._by_file.get(self._file(job))

    def add(self, job: Job, record: RunRecord) -> None:
        stamped = record.replace(label=job.label, identity=self._identity(job).values)
        write_json(self._file(job), stamped.as_json())
        self._by_file[self._file(job)] = stamped

    def _identity(self, job: Job) -> Identity:
        return Identity(job.settings, self._splits[job.data].digest, seed=None)

    def _file(self, job: Job) -> Path:
        return self._folder / "runs" / f"{_file_stem(job.label)}-{job.settings.run.seed}.json"


def _file_stem(label: str) -> str:
    """Safe on every system; the checksum tells apart labels that differ only in what is dropped."""
    readable = re.sub(r"[^A-Za-z0-9.=-]+", "_", label)[:80]
    return f"{readable}-{zlib.crc32(label.encode()):08x}"
