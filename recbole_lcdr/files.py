"""Writing files so that a reader sees the old content or the new, never a part."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recbole_lcdr.ownership.ledger import note_file
from recbole_lcdr.ownership.proof import refuse_unless_replaceable
from recbole_lcdr.ownership.scratch import scratch_for


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` if the block succeeds, and note the file as ours.

    Raises:
        OutputError: If ``path`` is a file that recbole-lcdr did not write, or the disk refuses.
    """
    with scratch_for(path) as scratch:
        yield scratch
        refuse_unless_replaceable(path)
        note_file(path, scratch)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
