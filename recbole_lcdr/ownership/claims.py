"""Taking a folder for one command's work."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from os import PathLike
from pathlib import Path

from filelock import FileLock, Timeout

from recbole_lcdr.ownership.ledger import Ledger, ledger_folder, note_file, note_work
from recbole_lcdr.ownership.proof import Standing, clash, standing
from recbole_lcdr.ownership.scratch import OutputError, explaining_failed_writes, scratch_pattern
from recbole_lcdr.ownership.unlisted import recognised_works
from recbole_lcdr.ownership.work import Work, matching

_LOCK = ".recbole-lcdr.lock"


def output_path(output_dir: str | PathLike[str] | None, label: str, dataset: str) -> Path:
    """``output_dir``, or else a new name under ``saved/`` that begins with ``label`` and ``dataset``."""
    if output_dir:
        return Path(output_dir).expanduser()
    return Path("saved", f"{label}-{dataset}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}").resolve()


@contextmanager
def claim(folder: Path, work: Work, *, overwrite: bool = False, wait: bool = False) -> Iterator[Path]:
    """Hold ``folder`` for ``work``, and yield it.

    If the block succeeds, earlier results that it did not write again are removed. If it fails, they stay. Folders that
    were made for it and stay empty are removed again.

    Args:
        folder: Where the work goes. It may hold the user's files, and our other work, under other names.
        work: The files that the block may write.
        overwrite: Replace our own work of another kind or subject, and our own data that has been altered.
        wait: Wait for another process that holds the folder, instead of refusing.

    Raises:
        OutputError: Before the block starts, if a file is in the way or the folder cannot be written.
    """
    with _removed_if_unused({*work.folders(folder), *folder.parents}), _locked(folder, wait):
        try:
            with explaining_failed_writes(folder):
                displaced = _make_way(folder, work, overwrite)
                old_results = matching(folder, [*work.results, *_patterns(displaced)]) - matching(folder, work.progress)
                before = {path: _version(path) for path in old_results}
            yield folder
            with explaining_failed_writes(folder):
                _finish(folder, work, displaced, [path for path in before if _version(path) == before[path]])
        finally:
            _tidy(work.folders(folder))


def _make_way(folder: Path, work: Work, overwrite: bool) -> list[Work]:
    """Refuse whatever is in the way of ``work``. Returns the earlier work that it will replace."""
    wanted = _standings(matching(folder, work.patterns))
    # A file may also stand where a folder is needed.
    wanted |= {path: Standing.FOREIGN for path in work.folders(folder) if path.is_file()}
    for found in (Standing.FOREIGN, Standing.EDITED, *(() if overwrite else (Standing.ALTERED,))):
        if paths := sorted(path for path in wanted if wanted[path] is found):
            raise clash(paths, found)

    earlier = {old.kind: old for old in recognised_works(folder)} | Ledger(folder).works
    displaced = [old for old in earlier.values() if _stands_in_the_way(folder, old, work, wanted)]
    others = [old for old in displaced if (old.kind, old.subject) != (work.kind, work.subject)]
    if others and not overwrite:
        raise OutputError(
            f"{folder} holds an earlier {others[0]}, which this {work} would replace. "
            "Choose another folder, or add --overwrite."
        )

    # List all that is ours now: once the folder has a ledger, an unlisted file is taken for the user's.
    neighbours = _standings(matching(folder, _patterns(earlier.values())) - wanted.keys())
    for path, found in (neighbours | wanted).items():
        if found is Standing.RECOGNISED or (found is Standing.ALTERED and path in wanted):
            note_file(path, path)
    for old in earlier.values():
        note_work(folder, old)
    if not others:
        note_work(folder, work)
    for leftover in matching(folder, map(scratch_pattern, work.patterns)):
        leftover.unlink()
    return displaced


def _stands_in_the_way(folder: Path, old: Work, work: Work, wanted: Iterable[Path]) -> bool:
    """Whether ``work`` would replace something of ``old``. An unfinished attempt at the same kind loses no result."""
    if old.kind == work.kind:
        return bool(matching(folder, old.results))
    return not matching(folder, old.patterns).isdisjoint(wanted)


def _finish(folder: Path, work: Work, displaced: list[Work], stale: list[Path]) -> None:
    for path, found in _standings(stale).items():
        if found.is_ours:
            path.unlink()
    for emptied in {path.parent for path in stale} - {folder}:
        Ledger(emptied).rewrite()
        with suppress(OSError):  # It is not empty.
            emptied.rmdir()
    ledger = Ledger(folder)
    for old in displaced:
        ledger.works.pop(old.kind, None)
    ledger.works[work.kind] = work
    ledger.rewrite()


def _tidy(folders: Iterable[Path]) -> None:
    """Drop from the ledgers what no longer exists. This is housekeeping, and must not hide the block's own error."""
    for folder in folders:
        with suppress(OSError, OutputError):
            Ledger(folder).rewrite()


def _standings(paths: Iterable[Path]) -> dict[Path, Standing]:
    paths = list(paths)
    ledgers = {folder: Ledger(folder) for folder in set(map(ledger_folder, paths))}
    return {path: standing(path, ledgers[ledger_folder(path)]) for path in paths}


def _patterns(works: Iterable[Work]) -> list[str]:
    return [pattern for work in works for pattern in work.patterns]


def _version(path: Path) -> tuple[int, int] | None:
    """Changes whenever the file is replaced, even by the same content."""
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


@contextmanager
def _removed_if_unused(folders: set[Path]) -> Iterator[None]:
    new = [folder for folder in folders if not folder.exists()]
    try:
        yield
    finally:
        for folder in sorted(new, reverse=True):
            with suppress(OSError):  # It is not empty.
                folder.rmdir()


@contextmanager
def _locked(folder: Path, wait: bool) -> Iterator[None]:
    # One lock object for each folder lets a run convert its data into the very folder that it writes to.
    lock = FileLock(folder / _LOCK, is_singleton=True)
    with explaining_failed_writes(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=-1 if wait else 0)
        except Timeout:
            raise OutputError(f"another run is writing to {folder}. Wait for it or choose another folder.") from None
    try:
        yield
    finally:
        # Elsewhere the file can safely go only while it is held. Windows forbids that, and filelock removes it after.
        if lock.lock_counter == 1:
            with suppress(OSError):
                (folder / _LOCK).unlink()
        lock.release()
