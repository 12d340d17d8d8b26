"""Every private name of Ray that we use, each with its reason. pyproject.toml bounds Ray's version for their sake."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

LOOPBACK_SWITCH = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # Despite its name it works on Linux too.


def start_in(folder: Path, **options: Any) -> None:
    """Start a new Ray with its sockets and logs in ``folder``, which ``ray.init`` takes only as a private argument."""
    ray.init("local", _temp_dir=str(folder), **options)


@contextmanager
def loopback_only() -> Iterator[None]:
    """Ray reads ``LOOPBACK_SWITCH`` from the environment on import, which in this process has already happened."""
    ray_constants.ENABLE_RAY_CLUSTER = False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = ray_constants.env_bool(LOOPBACK_SWITCH, sys.platform == "linux")


def reread_authentication() -> None:
    """Ray keeps the first mode and token that it reads, which would lock this process out of the next cluster."""
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()
