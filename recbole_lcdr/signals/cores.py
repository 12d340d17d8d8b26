"""Sharing whole tasks between cores, which BLAS's own threads cannot do for small or sparse products."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")


def n_cores() -> int:
    """As many as BLAS may use at the moment, so that a caller's limit holds here too."""
    return min((library["num_threads"] for library in _blas().info()), default=1)


def at_most(cores: int) -> AbstractContextManager[object]:
    """Within this block, BLAS and ``map_on_cores`` use no more than ``cores``."""
    return _blas().limit(limits=min(cores, n_cores()))


def map_on_cores(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """``work`` applied to each of ``parts``, in their order."""
    if len(parts) <= 1 or n_cores() == 1:
        return list(map(work, parts))
    with ThreadPoolExecutor(n_cores()) as pool, at_most(1):
        return list(pool.map(work, parts))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
