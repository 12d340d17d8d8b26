"""Starting or joining Ray, and sharing it out among runs. Importing this imports Ray."""

import logging
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import ray

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.experiments import ray_internals
from recbole_lcdr.settings.options import ManyRunsOptions
from recbole_lcdr.settings.sections import Settings

_FOR_ANY_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AIR_NEW_OUTPUT": "0",  # Its banner points to a scratch folder that is gone when the search ends.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
}
# A socket's path may have 103 bytes, and Ray needs some 65 of them. TMPDIR can be too long for that, as it is on macOS.
_SHORT_TEMPORARY_FOLDER = "/tmp" if os.name == "posix" else None


@dataclass(frozen=True)
class Allotment:
    """What each run gets of the cluster, beside one core.

    Attributes:
        gpus: Its share of a GPU; 0 if it trains on the CPU.
        at_a_time: How many runs fit into the cluster as it is now.
    """

    gpus: float
    at_a_time: int

    @classmethod
    def of(cls, options: ManyRunsOptions, settings: Settings) -> "Allotment":
        resources = ray.cluster_resources()
        n_cores, n_gpus = resources.get("CPU", 0), resources.get("GPU", 0)
        if n_gpus and settings.run.use_gpu and settings.run.gpu_id is not None:
            return cls(options.gpus_per_run, max(1, int(min(n_cores, n_gpus / options.gpus_per_run))))
        return cls(0, max(1, int(n_cores)))


def on_allotted_gpu(settings: Settings) -> Settings:
    """A Ray worker sees only the GPU that it was given, as device 0."""
    return settings.replace(gpu_id=0) if settings.run.gpu_id else settings


@contextmanager
def ray_session(address: str | None, n_cpus: int | None = None, gpu_id: int | None = None) -> Iterator[Path]:
    """Use the Ray that this process has started, or join the one at ``address``, or start a private one.

    A private Ray listens on loopback, asks for a token and contacts no other host.

    Args:
        address: A running cluster.
        n_cpus: The cores of a private Ray; by default all.
        gpu_id: Above 0, the only GPU of a private Ray.

    Yields:
        A scratch folder.
    """
    parent = os.environ.get("RAY_TMPDIR", _SHORT_TEMPORARY_FOLDER)
    temporary = tempfile.TemporaryDirectory(prefix="lcdr", dir=parent, ignore_cleanup_errors=True)
    with temporary as scratch, _environment(_FOR_ANY_RAY):
        if ray.is_initialized():
            yield Path(scratch)
            return
        with _joined(address) if address else _private_ray(Path(scratch), n_cpus, gpu_id):
            yield Path(scratch)


@contextmanager
def _joined(address: str) -> Iterator[None]:
    try:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
            raise ConfigError(f"cannot join the Ray cluster at ray_address={address}: {error}") from None
        yield
    finally:
        ray.shutdown()
        ray_internals.reread_authentication()


@contextmanager
def _private_ray(scratch: Path, n_cpus: int | None, gpu_id: int | None) -> Iterator[None]:
    # Ray probes cloud metadata addresses, and has no flag against it, unless this file is in its home folder.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    authentication = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    inherited = {
        "HOME": str(scratch),
        "USERPROFILE": str(scratch),  # The home folder, on Windows.
        # The moved home would hide packages installed with --user.
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
        ray_internals.LOOPBACK_SWITCH: "0",
        "RAY_worker_niceness": "0",  # At Ray's default of 15, any other busy program brings the search to a halt.
        **({"CUDA_VISIBLE_DEVICES": _visible_device(gpu_id)} if gpu_id else {}),
    }
    with ExitStack() as undo:
        undo.callback(ray_internals.reread_authentication)
        undo.enter_context(_environment(authentication))
        undo.enter_context(ray_internals.loopback_only())
        undo.callback(ray.shutdown)
        ray_internals.reread_authentication()
        with _environment(inherited):
            ray_internals.start_in(
                scratch,
                num_cpus=n_cpus,
                resources={"TPU": 0},  # Else it asks a metadata server whether there are any.
                include_dashboard=False,
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
        yield


def _visible_device(gpu_id: int) -> str:
    """CUDA's name for the device that this process knows as ``gpu_id``."""
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        return str(gpu_id)
    return "".join(os.environ["CUDA_VISIBLE_DEVICES"].split(",")[gpu_id : gpu_id + 1])


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
