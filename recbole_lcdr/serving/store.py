"""The saved-model format: ``model.json`` and the safetensors file that it names."""

import hashlib
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import Tensor

from recbole_lcdr.errors import SavedModelError
from recbole_lcdr.files import read_json, replacing, write_json

FORMAT = 1
INDEX = "model.json"


def write_model(folder: Path, facts: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """The weights get a new name and the index is replaced last, so the old model stands until the new one does."""
    pending = folder / "weights-pending.safetensors"
    with replacing(pending) as scratch:
        save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, scratch)
        scratch.chmod(folder.stat().st_mode & 0o666)
    checksum = _checksum(pending)
    weights = pending.replace(folder / f"weights-{checksum[:16]}.safetensors")
    write_json(folder / INDEX, {"format": FORMAT, "weights": weights.name, "sha256": checksum, **facts})
    for stale in folder.glob("weights-*.safetensors"):
        if stale != weights:
            stale.unlink()


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """``path`` is a model folder or the run's folder that holds one."""
    folder = path / "model" if (path / "model" / INDEX).is_file() else path
    if not (folder / INDEX).is_file():
        raise SavedModelError(
            f"there is no saved model in {path}: it lacks {INDEX}. Give the folder of a finished run."
        )
    try:
        facts = read_json(folder / INDEX)
        if facts["format"] > FORMAT:
            raise SavedModelError(
                f"{folder} has format {facts['format']}, from a newer recbole-lcdr; this one reads {FORMAT}. Upgrade."
            )
        weights = folder / Path(facts["weights"]).name
        if _checksum(weights) != facts["sha256"]:
            raise ValueError(f"{weights.name} is truncated or altered")
        return facts, load_file(weights)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder, error) from None


def damaged(folder: Path, error: Exception) -> SavedModelError:
    return SavedModelError(
        f"the model in {folder} is damaged ({type(error).__name__}: {error}). Copy it again or retrain."
    )


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
