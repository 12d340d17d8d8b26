"""Nested values as the flat, named arrays that a safetensors file holds."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

Arrays = Mapping[str, np.ndarray]


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray | None]) -> dict[str, np.ndarray]:
    """The arrays that exist, each named ``prefix.name``."""
    return {f"{prefix}.{name}": array for name, array in arrays.items() if array is not None}


def under(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """The inverse of ``prefixed``."""
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def numbered_under(prefix: str, arrays: Arrays) -> list[dict[str, np.ndarray]]:
    """The arrays under ``prefix.0``, those under ``prefix.1``, and so on."""
    numbers = {int(name.partition(".")[0]) for name in under(prefix, arrays)}
    return [under(f"{prefix}.{number}", arrays) for number in sorted(numbers)]


def sparse_arrays(prefix: str, matrix: csr_array | None) -> dict[str, np.ndarray]:
    """A sparse matrix as arrays under ``prefix``; none if there is no matrix."""
    if matrix is None:
        return {}
    parts = {"values": matrix.data, "columns": matrix.indices, "offsets": matrix.indptr}
    return prefixed(prefix, parts | {"shape": np.array(matrix.shape, np.int64)})


def sparse_matrix(prefix: str, arrays: Arrays) -> csr_array | None:
    """The inverse of ``sparse_arrays``."""
    if not (parts := under(prefix, arrays)):
        return None
    matrix = csr_array((parts["values"], parts["columns"], parts["offsets"]), tuple(parts["shape"].tolist()))
    matrix.check_format()  # SciPy's compiled code trusts the column numbers.
    return matrix
