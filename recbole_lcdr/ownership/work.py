"""What a command leaves in a folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

_HEX_DIGIT = "[0-9a-f]"
MODEL_FILES = ("model.json", f"weights-{_HEX_DIGIT * 16}.safetensors")
RUN_RECORDS = f"runs/*-{_HEX_DIGIT * 8}-*.json"
TRIAL_RECORDS = "trials/[0-9]*.json"
CHECKPOINTS = "checkpoints/phase-*.safetensors"
# These say inside that they are ours, so no ledger lists them.
_SELF_EVIDENT = ("model.json", "weights-*.safetensors", RUN_RECORDS, TRIAL_RECORDS, CHECKPOINTS)


@dataclass(frozen=True)
class Work:
    """One command's files, as glob patterns below its folder. A user's file that matches a pattern is a clash.

    Attributes:
        kind: ``run``, ``study``, ``search``, ``evaluation``, ``model`` or ``data set``.
        results: Files that are made anew each time. Those that a finished command did not write again are removed.
        progress: Files from which a later command resumes, and which therefore stay.
        subject: What the work is about. Work of another kind or subject is replaced only with ``overwrite``.
    """

    kind: str
    results: tuple[str, ...]
    progress: tuple[str, ...] = ()
    subject: str = ""

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.results + self.progress

    def folders(self, root: Path) -> set[Path]:
        """``root``, and the folders below it that the files lie in."""
        return {root / parent for pattern in self.patterns for parent in Path(pattern).parents}

    def __str__(self) -> str:
        return f"{self.kind} of {self.subject}" if self.subject else self.kind


def run_work(model: str, dataset: str) -> Work:
    """What ``train`` writes."""
    results = ("result.json", "scores.csv", "config.yaml", *(f"model/{name}" for name in MODEL_FILES))
    return Work("run", results, (CHECKPOINTS,), f"{model} on {dataset}")


def search_work() -> Work:
    """What ``tune`` writes. Its trials carry their own settings, so it needs no subject."""
    results = ("result.json", "best.yaml", "trials.csv", "search.png", "search.pdf")
    return Work("search", results, (TRIAL_RECORDS, RUN_RECORDS))


def is_self_evident(path: Path) -> bool:
    return any(path.match(pattern) for pattern in _SELF_EVIDENT)


def matching(folder: Path, patterns: Iterable[str]) -> set[Path]:
    return {path for pattern in patterns for path in folder.glob(pattern)}
