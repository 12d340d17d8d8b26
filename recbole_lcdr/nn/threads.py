"""How many cores torch uses, for the operations on which its own choice is slow."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Part = TypeVar("Part")


@contextmanager
def one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def map_on_cores(work: Callable[[Part], torch.Tensor], parts: Sequence[Part]) -> list[torch.Tensor]:
    """Give each of torch's threads whole parts, rather than a share of every operation."""
    n_threads = torch.get_num_threads()
    if n_threads == 1:
        return list(map(work, parts))
    with one_thread(), ThreadPoolExecutor(n_threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        return list(pool.map(work, parts))
