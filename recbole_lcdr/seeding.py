"""Independent random streams, so that skipping or resuming one piece of work changes no other."""

import random
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def seeded(seed: int, *stream: object) -> Iterator[None]:
    """Run a block on the stream named by ``stream``, then put the caller's random state back.

    The global generators are used because RecBole's own models and users' models draw from them.
    """
    state = int(np.random.SeedSequence([seed, zlib.crc32(repr(stream).encode())]).generate_state(1)[0])
    devices = list(range(torch.cuda.device_count())) if torch.cuda.is_initialized() else []
    numpy_state, python_state = np.random.get_state(), random.getstate()
    with torch.random.fork_rng(devices):
        torch.default_generator.manual_seed(state)
        if devices:
            torch.cuda.manual_seed_all(state)
        np.random.seed(state)
        random.seed(state)
        try:
            yield
        finally:
            np.random.set_state(numpy_state)
            random.setstate(python_state)
