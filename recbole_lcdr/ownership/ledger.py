"""The hidden file in which a folder lists what recbole-lcdr wrote there.

It has one JSON object per line. A file is noted before it is put in place, so a kill at any moment leaves no file
that cannot be accounted for.
"""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from recbole_lcdr.ownership.scratch import scratch_for
from recbole_lcdr.ownership.work import Work, is_self_evident

LEDGER = ".recbole-lcdr.jsonl"


class Ledger:
    """One folder's ledger, as it stood when it was read.

    Attributes:
        checksums: For each file name, the checksums of the contents that were written under it.
        works: The latest work of each kind that has claimed the folder.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checksums: dict[str, set[str]] = defaultdict(set)
        self.works: dict[str, Work] = {}
        path = folder / LEDGER
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            # A line that a kill or a full disk cut short tells of a file that never arrived.
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if "kind" in entry:
                    results, progress = _inside(entry["results"]), _inside(entry["progress"])
                    self.works[entry["kind"]] = Work(entry["kind"], results, progress, entry["subject"])
                else:
                    self.checksums[entry["file"]].add(entry["sha256"])

    def rewrite(self) -> None:
        """Save it without the files that are gone, or delete it if all are."""
        files = [
            {"file": name, "sha256": checksum}
            for name, checksums in sorted(self.checksums.items())
            if (self.folder / name).exists()
            for checksum in sorted(checksums)
        ]
        if not files:
            return (self.folder / LEDGER).unlink(missing_ok=True)
        entries = [*map(asdict, self.works.values()), *files]
        with scratch_for(self.folder / LEDGER) as scratch:
            scratch.write_text("\n".join(map(json.dumps, entries)), encoding="utf-8")

    def checksums_of(self, path: Path) -> set[str]:
        return self.checksums.get(path.relative_to(self.folder).as_posix(), set())


def ledger_folder(path: Path) -> Path:
    """The folder whose ledger lists ``path``. ``figures/`` holds nothing but figures, to be copied as it is."""
    return path.parent.parent if path.parent.name == "figures" and path.suffix in (".png", ".pdf") else path.parent


def note_file(path: Path, content: Path) -> None:
    """Note that ``path`` is ours for as long as it holds what the file ``content`` holds."""
    if not is_self_evident(path):
        folder = ledger_folder(path)
        _append(folder, json.dumps({"file": path.relative_to(folder).as_posix(), "sha256": checksum(content)}))


def note_work(folder: Path, work: Work) -> None:
    _append(folder, json.dumps(asdict(work)))


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _append(folder: Path, line: str) -> None:
    # The line break comes first, so that an earlier line that was cut short cannot spoil this one.
    with (folder / LEDGER).open("a", encoding="utf-8") as stream:
        stream.write(f"\n{line}")


def _inside(patterns: list[str]) -> tuple[str, ...]:
    """A folder may come from someone else, so its ledger has no say outside it."""
    return tuple(pattern for pattern in patterns if not Path(pattern).anchor and ".." not in Path(pattern).parts)
