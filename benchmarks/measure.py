"""Clocks, and one line of results."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import psutil

ENTRY_POINT = Path(__file__).parents[1] / "run_recbole_lcdr.py"


@dataclass(frozen=True)
class Line:
    HEADER: ClassVar = "| Data | Task | Ours (s) | Peer | Peer (s) | Ratio | Note |\n|---|---|--:|---|--:|--:|---|"

    task: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""

    def markdown(self, data: str) -> str:
        peer = f"{self.peer_seconds:.3g} | {self.peer_seconds / self.seconds:.2f}" if self.peer_seconds else " | "
        return f"| {data} | {self.task} | {self.seconds:.3g} | {self.peer} | {peer} | {self.note} |"


class Usage(NamedTuple):
    seconds: float
    gigabytes: float

    @property
    def peak(self) -> str:
        return f"peak {self.gigabytes:.2f} GB"


def once(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median(work: Callable[[], object]) -> float:
    """The median of three calls after a warm-up; work that takes over three seconds is timed once."""
    first = once(work)
    return first if first > 3 else statistics.median(once(work) for _ in range(3))


def python(*words: str, status: int = 0, memory_cap: int | None = None) -> Usage:
    """A new Python process, timed to its exit. Its memory is sampled, because ``ru_maxrss`` includes the parent's."""
    started, peak = time.perf_counter(), 0
    with Path("stderr").open("wb") as log:
        process = psutil.Popen([sys.executable, *words], stdout=subprocess.DEVNULL, stderr=log)
    if memory_cap and hasattr(psutil, "RLIMIT_AS"):
        process.rlimit(psutil.RLIMIT_AS, (memory_cap, memory_cap))
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode != status:
        raise RuntimeError(f"{words} exited with {process.returncode}: {Path('stderr').read_text()[-2000:]}")
    return Usage(time.perf_counter() - started, peak / 1e9)


def command(name: str, status: int = 0, memory_cap: int | None = None, **flags: object) -> Usage:
    """One of our commands, in a new process."""
    words = [f"--{key}={value}" for key, value in flags.items()]
    return python(str(ENTRY_POINT), name, *words, status=status, memory_cap=memory_cap)
