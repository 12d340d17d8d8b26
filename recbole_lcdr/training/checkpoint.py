"""Checkpoints from which a killed run goes on exactly as if it had not been."""

import json
import shutil
import time
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from recbole_lcdr.errors import SavedModelError
from recbole_lcdr.files import replacing
from recbole_lcdr.settings.identity import refuse_mixing
from recbole_lcdr.settings.sections import Settings

# Epochs shorter than this are cheaper to repeat than to save.
_SECONDS_BETWEEN_SAVES = 0.2


class Checkpoints:
    """One file for each phase, stamped with the run's identity."""

    def __init__(self, folder: Path, identity: Settings) -> None:
        self.folder, self.identity = folder, identity
        self._last_save = float("-inf")

    def load(self, phase: str) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        path = self._path(phase)
        if not path.is_file():
            return None
        try:
            with safe_open(path, "pt") as file:
                facts = json.loads(file.metadata()["facts"])
                refuse_mixing(facts.pop("identity"), self.identity, self.folder.parent)
                return {name: file.get_tensor(name) for name in file.keys()}, facts  # noqa: SIM118
        except (SafetensorError, ValueError, KeyError, TypeError):
            raise SavedModelError(f"{path} is damaged. Delete {self.folder} to start this run again.") from None

    def is_due(self) -> bool:
        return time.monotonic() - self._last_save >= _SECONDS_BETWEEN_SAVES

    def save(self, phase: str, tensors: dict[str, Tensor], facts: dict[str, Any]) -> None:
        with replacing(self._path(phase)) as scratch:
            contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
            save_file(contiguous, scratch, {"facts": json.dumps(facts | {"identity": self.identity})})
        self._last_save = time.monotonic()

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, phase: str) -> Path:
        return self.folder / f"{phase.replace(' ', '-')}.safetensors"
