"""Scratch files, and what a user is told when a write fails."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from safetensors import SafetensorError

from recbole_lcdr.errors import LCDRError


class OutputError(LCDRError):
    """A file cannot be written: it is a user's, another run has its folder, or the disk refuses."""


@contextmanager
def explaining_failed_writes(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write ``path`` into an error with a remedy."""
    try:
        yield
    except (OSError, SafetensorError) as error:
        # safetensors passes on only the text of the system's error.
        is_full = os.strerror(errno.ENOSPC) in str(error)
        remedy = "The disk is full. Free some space" if is_full else "Mend that or choose another folder"
        cause = getattr(error, "strerror", None) or error
        raise OutputError(f"cannot write {path}: {cause}. {remedy}, and run the command again.") from error


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a scratch path in the folder of ``path``. Whatever is still there when the block ends is deleted."""
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    with explaining_failed_writes(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
        finally:
            with suppress(OSError):
                scratch.unlink()


@contextmanager
def scratch_for(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` if the block succeeds. It asks nobody's leave."""
    with scratch_beside(path) as scratch:
        yield scratch
        os.replace(scratch, path)


def scratch_pattern(pattern: str) -> str:
    """The pattern of the scratch files that a killed process leaves beside the files of ``pattern``."""
    folder, slash, name = pattern.rpartition("/")
    return f"{folder}{slash}.{name}.{'[0-9a-f]' * 8}.tmp"
