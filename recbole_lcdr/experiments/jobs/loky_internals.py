"""What we use of the loky inside joblib, which joblib does not publish. pyproject.toml bounds its version for this."""

import sys

from joblib.externals.loky import ProcessPoolExecutor, process_executor

__all__ = ["ProcessPoolExecutor", "allow_memory_to_grow"]


def allow_memory_to_grow() -> None:
    """loky takes 300 MB of growth for a leak, and would replace this worker with one that lacks the data."""
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
