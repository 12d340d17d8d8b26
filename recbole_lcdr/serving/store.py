"""A saved model's two files: ``model.json`` and the safetensors file that it names."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import safetensors.numpy
from pydantic import JsonValue

from recbole_lcdr.errors import SavedModelError
from recbole_lcdr.files import read_json, replacing, write_json
from recbole_lcdr.ownership import MODEL_FILES, Work, claim, ledger
from recbole_lcdr.ownership.scratch import scratch_beside
from recbole_lcdr.serving import format_one
from recbole_lcdr.serving.arrays import Arrays
from recbole_lcdr.serving.facts import Facts

FORMAT = 2
INDEX = "model.json"


def model_folder(path: Path) -> Path:
    """Where the model of ``path`` is: in its ``model/`` if it is a run's folder, else in ``path`` itself."""
    path = path.expanduser()
    return path / "model" if (path / "model" / INDEX).is_file() else path


def write_model(folder: Path, facts: Facts, arrays: Arrays) -> None:
    """The weights get a new name and the index is replaced last, so the old model stands until the new one does."""
    contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    described = facts.model_dump(mode="json")
    with claim(folder, Work("model", MODEL_FILES), wait=True):
        with scratch_beside(folder / _weights_name("0" * 16)) as new:
            # Straight to disk: serialising in memory would hold a large model three times over.
            safetensors.numpy.save_file(contiguous, new)
            new.chmod(folder.stat().st_mode & 0o666)  # safetensors makes it private to its owner.
            checksum = ledger.checksum(new)
            with replacing(folder / _weights_name(checksum)) as scratch:
                new.rename(scratch)
        index = {"format": FORMAT, "weights": _weights_name(checksum), "sha256": checksum}
        write_json(folder / INDEX, index | {"facts_sha256": _checksum(described, checksum), "facts": described})


def read_model(folder: Path) -> tuple[Facts, Arrays]:
    """The model in ``folder``, in the current format. It is read into memory: the files may then be replaced."""
    if not (folder / INDEX).is_file():
        raise SavedModelError(
            f"there is no saved model in {folder}: it lacks {INDEX}. Give the folder of a finished run."
        )
    with reporting_damage(folder):
        while True:
            index = read_json(folder / INDEX)
            try:
                return _read(folder, index)
            except FileNotFoundError:
                # Another process may have saved a new model, and removed these weights, since the index was read.
                if read_json(folder / INDEX) == index:
                    raise


@contextmanager
def reporting_damage(folder: Path) -> Iterator[None]:
    """Turn what a damaged model raises while it is read into an error that says so."""
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
        raise SavedModelError(
            f"the model in {folder} is damaged ({type(error).__name__}: {error}). Copy it again or retrain."
        ) from None


def _read(folder: Path, index: dict) -> tuple[Facts, Arrays]:
    if index["format"] > FORMAT:
        raise SavedModelError(
            f"{folder} has format {index['format']}, from a newer recbole-lcdr; this one reads {FORMAT}. Upgrade."
        )
    weights = folder / Path(index["weights"]).name
    content = weights.read_bytes()
    if hashlib.sha256(content).hexdigest() != index["sha256"]:
        raise ValueError(f"{weights.name} is truncated or altered")
    arrays = safetensors.numpy.load(content)
    if index["format"] == 1:
        return format_one.upgraded(index, arrays)
    if _checksum(index["facts"], index["sha256"]) != index["facts_sha256"]:
        raise ValueError(f"{INDEX} has been edited")
    return Facts.model_validate(index["facts"]), arrays


def _weights_name(checksum: str) -> str:
    return f"weights-{checksum[:16]}.safetensors"


def _checksum(facts: JsonValue, weights_checksum: str) -> str:
    """Ties the facts to their weights. It is of the values, so that other line ends or indents change nothing."""
    return hashlib.sha256(json.dumps([facts, weights_checksum], sort_keys=True).encode()).hexdigest()
