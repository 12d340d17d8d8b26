"""Sharing whole tasks between cores, which BLAS's own threads cannot do for small or sparse products."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")

# BLAS's thread count is global, so only one call at a time may change it.
_cores_are_taken = threading.Lock()


def n_cores() -> int:
    """As many as BLAS may use at the moment, so that a caller's limit holds here too."""
    return min((library["num_threads"] for library in _blas().info()), default=1)


@cache
def machine_cores() -> int:
    """As many as this process has, or as ``OMP_NUM_THREADS`` allows. A limit on BLAS alone does not count."""
    import joblib  # It knows containers' quotas, but takes longer to import than a small request to serve.

    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(joblib.cpu_count(), int(limit) if limit.isdecimal() and int(limit) else joblib.cpu_count())


def at_most(cores: int) -> AbstractContextManager[object]:
    """Within this block, BLAS and ``map_on_cores`` use no more than ``cores``."""
    return _blas().limit(limits=min(cores, n_cores()))


def map_on_cores(work: Callable[[Part], Result], parts: Sequence[Part], n_threads: int | None = None) -> list[Result]:
    """``work`` applied to each of ``parts``, in their order, on ``n_threads`` threads or else on ``n_cores()``."""
    n_threads = min(len(parts), n_threads or n_cores())
    if n_threads <= 1 or not _cores_are_taken.acquire(blocking=False):
        return list(map(work, parts))
    try:
        with _blas().limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
            return list(pool.map(work, parts))
    finally:
        _cores_are_taken.release()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
