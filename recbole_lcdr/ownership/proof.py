"""Whose a file is."""

import os
from enum import Enum, auto
from pathlib import Path

from recbole_lcdr.ownership.ledger import Ledger, checksum, ledger_folder
from recbole_lcdr.ownership.scratch import OutputError, explaining_failed_writes
from recbole_lcdr.ownership.unlisted import is_recognised
from recbole_lcdr.ownership.work import is_self_evident

# People edit these, so a change makes the file theirs. In our other files a change is more likely damage.
_DOCUMENTS = {".yaml", ".csv", ".md", ".tex", ".html", ".png", ".pdf"}


class Standing(Enum):
    """What is known of a file that exists."""

    LISTED = auto()  # Its ledger lists it with this content.
    RECOGNISED = auto()  # No ledger lists it, but its content shows it to be ours.
    ALTERED = auto()  # Data that we wrote, and that has changed since.
    EDITED = auto()  # A document that we wrote, and that has changed since.
    FOREIGN = auto()

    @property
    def is_ours(self) -> bool:
        return self in (Standing.LISTED, Standing.RECOGNISED)


def standing(path: Path, ledger: Ledger) -> Standing:
    """``ledger`` is the one that would list ``path``."""
    if path.is_symlink() or not path.is_file():
        return Standing.FOREIGN
    if not (listed := ledger.checksums_of(path)):
        # A ledger lists all of our files that do not speak for themselves, so beside one a mere likeness is not enough.
        may_be_unlisted = is_self_evident(path) or not ledger.checksums
        return Standing.RECOGNISED if may_be_unlisted and is_recognised(path) else Standing.FOREIGN
    if checksum(path) in listed:
        return Standing.LISTED
    return Standing.EDITED if path.suffix in _DOCUMENTS else Standing.ALTERED


def is_ours(path: Path) -> bool:
    """Whether ``path`` is a file that recbole-lcdr wrote and that nobody has changed since."""
    return standing(path, Ledger(ledger_folder(path))).is_ours


def remove(path: Path) -> None:
    """Delete ``path`` if it is ours, and leave it if not."""
    with explaining_failed_writes(path):
        if is_ours(path):
            path.unlink()


def refuse_unless_replaceable(path: Path) -> None:
    if os.path.lexists(path) and not (found := standing(path, Ledger(ledger_folder(path)))).is_ours:
        raise clash([path], found)


def clash(paths: list[Path], found: Standing) -> OutputError:
    """The refusal to replace ``paths``, which all have the standing ``found``."""
    names = ", ".join(map(str, paths[:5])) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")
    if found is not Standing.FOREIGN:
        cause = "changed since recbole-lcdr wrote it"
    elif all(map(is_self_evident, paths)):
        cause = "damaged, or not written by recbole-lcdr"
    else:
        cause = "not written by recbole-lcdr"
    remedy = "add --overwrite" if found is Standing.ALTERED else "choose another folder"
    return OutputError(f"will not replace {names}: {cause}. Move that away, or {remedy}.")
