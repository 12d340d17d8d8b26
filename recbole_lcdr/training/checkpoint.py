"""Checkpoints from which a killed run goes on exactly as if it had not been."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from recbole_lcdr.errors import SavedModelError
from recbole_lcdr.files import replacing
from recbole_lcdr.ownership import remove
from recbole_lcdr.resuming import Resumption
from recbole_lcdr.settings.identity import Identity

# Epochs shorter than this are cheaper to repeat than to save.
_SECONDS_BETWEEN_SAVES = 0.2


class Checkpoints:
    """One file for each phase, stamped with the run's identity.

    Args:
        folder: Where they go. Other files in it are left alone.
        identity: What the run must have in common with the one that left any checkpoints there.
        overwrite: Delete the checkpoints of another run, instead of refusing.
    """

    def __init__(self, folder: Path, identity: Identity, overwrite: bool = False) -> None:
        self.folder, self.identity = folder, identity
        self._last_save = float("-inf")
        stored = {path: _read_identity(path) for path in self._paths()}
        Resumption(folder.parent, overwrite).keeps(stored, identity, is_complete=False)

    def load(self, phase: str) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        """The tensors and facts that ``save`` last got for ``phase``, if any."""
        path = self._path(phase)
        if not path.is_file():
            return None
        with _opened(path) as file:
            facts = json.loads(file.metadata()["facts"])
            del facts["identity"]
            # Without a copy the file would stay mapped, and Windows could not replace it.
            return {name: file.get_tensor(name).clone() for name in file.keys()}, facts  # noqa: SIM118

    def is_due(self) -> bool:
        return time.monotonic() - self._last_save >= _SECONDS_BETWEEN_SAVES

    def save(self, phase: str, tensors: dict[str, Tensor], facts: dict[str, Any]) -> None:
        contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
        with replacing(self._path(phase)) as scratch:
            save_file(contiguous, scratch, {"facts": json.dumps(facts | {"identity": self.identity.values})})
        self._last_save = time.monotonic()

    def clear(self) -> None:
        """Delete them, and the folder too if they were all that it held."""
        for path in self._paths():
            remove(path)
            with suppress(OSError):
                self.folder.rmdir()

    def _path(self, phase: str) -> Path:
        return self.folder / f"{phase.replace(' ', '-')}.safetensors"

    def _paths(self) -> list[Path]:
        return list(self.folder.glob("phase-*.safetensors"))


def _read_identity(path: Path) -> dict[str, Any]:
    with _opened(path) as file:
        return json.loads(file.metadata()["facts"])["identity"]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "pt") as file:
            yield file
    except (SafetensorError, ValueError, KeyError, TypeError):
        raise SavedModelError(f"{path} is damaged. Delete it to train that phase again.") from None
