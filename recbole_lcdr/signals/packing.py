"""Nested dataclasses as plain named arrays and back. Nothing is pickled."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

_OUTLINE = "outline"  # The UTF-8 bytes of a JSON text that says where each array belongs.


def pack(value: object) -> dict[str, np.ndarray]:
    """``value`` may hold dataclasses, dicts with text keys, sequences, dense and CSR arrays, and what JSON can."""
    arrays: dict[str, np.ndarray] = {}
    names: dict[int, str] = {}  # By identity, so that an array which two parts share is stored once.

    def outline(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            name = names.setdefault(id(part), str(len(names)))
            arrays[name] = np.ascontiguousarray(part)
            return {"array": name}
        if isinstance(part, csr_array):
            return {"csr": outline([part.data, part.indices, part.indptr]), "shape": list(map(int, part.shape))}
        if is_dataclass(part):
            members = {field.name: outline(getattr(part, field.name)) for field in fields(part)}
            return {"class": type(part).__name__, "fields": members}
        if isinstance(part, dict):
            return {"dict": {key: outline(member) for key, member in part.items()}}
        if isinstance(part, list | tuple):
            return [outline(member) for member in part]
        return part.item() if isinstance(part, np.generic) else part

    text = json.dumps(outline(value))
    return arrays | {_OUTLINE: np.frombuffer(text.encode(), np.uint8).copy()}


def unpack(arrays: Mapping[str, np.ndarray], classes: Sequence[type]) -> Any:
    """The value that was packed, with tuples for its sequences. Only ``classes`` can be built."""
    by_name = {known.__name__: known for known in classes}

    def built(part: Any) -> Any:
        match part:
            case {"array": name}:
                return arrays[name]
            case {"csr": members, "shape": shape}:
                return csr_array(built(members), tuple(shape))
            case {"class": name, "fields": members}:
                return by_name[name](**built({"dict": members}))
            case {"dict": members}:
                return {key: built(member) for key, member in members.items()}
            case list():
                return tuple(map(built, part))
        return part

    return built(json.loads(arrays[_OUTLINE].tobytes()))
