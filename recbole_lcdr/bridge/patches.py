"""Our changes to RecBole 1.2 and its libraries, each with its reason."""

import numpy as np
import scipy.sparse


def restore_float_alias() -> None:
    """RecBole's metrics and data sets use ``np.float``, which NumPy has removed."""
    np.float = np.float64  # type: ignore[attr-defined]


def mend_graph_models() -> None:
    """They fill their adjacency matrix through a method that SciPy has removed."""
    if not hasattr(scipy.sparse.dok_matrix, "_update"):
        scipy.sparse.dok_matrix._update = lambda matrix, entries: matrix._dict.update(entries)
