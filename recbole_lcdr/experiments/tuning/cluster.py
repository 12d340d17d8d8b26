"""Starting or joining Ray."""

import logging
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recbole_lcdr.data.split import Split
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.experiments.jobs import CRASH, Job, Record, execute_job
from recbole_lcdr.settings.sections import Settings

_ANY_RAY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AIR_NEW_OUTPUT": "0",  # Its banner points to a scratch folder that is gone when the search ends.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
}


@contextmanager
def ray_session(address: str | None, n_cpus: int | None = None) -> Iterator[Path]:
    """Use the Ray that this process has started, or join the one at ``address``, or start a private one.

    Yields a scratch folder. A private Ray listens on loopback and contacts no other host.
    """
    # Under the system's temporary folder, because Ray's socket paths must be short.
    with tempfile.TemporaryDirectory(prefix="lcdr", ignore_cleanup_errors=True) as scratch, _environment(_ANY_RAY):
        if "ray" in sys.modules and sys.modules["ray"].is_initialized():
            yield Path(scratch)
            return
        import ray

        try:
            _join(address) if address else _start_privately(Path(scratch), n_cpus)
            yield Path(scratch)
        finally:
            ray.shutdown()
            _restrict_to_loopback(False)
            _forget_token()


def resources_per_run(options: Settings, use_gpu: bool) -> dict[str, float]:
    import ray

    has_gpus = use_gpu and ray.cluster_resources().get("GPU", 0) > 0
    return {"cpu": 1, "gpu": options["gpus_per_run"] if has_gpus else 0}


def runs_at_a_time(options: Settings, resources: Mapping[str, float]) -> int:
    import ray

    fitting = min(ray.cluster_resources().get(name.upper(), 0) / need for name, need in resources.items() if need)
    return options["workers"] or max(1, int(fitting))


def execute_on_ray(jobs: list[Job], splits: Mapping[str, Split], options: Settings) -> Iterator[tuple[Job, Record]]:
    with ray_session(options["ray_address"]):
        import ray

        resources = resources_per_run(options, jobs[0].settings["use_gpu"])
        # max_calls=0 keeps a GPU worker, and its imports, for the next run.
        task = ray.remote(num_cpus=resources["cpu"], num_gpus=resources["gpu"], max_calls=0)(execute_job)
        shared = {name: ray.put(split) for name, split in splits.items()}
        waiting = jobs[::-1]
        running: dict[Any, Job] = {}
        while waiting or running:
            while waiting and len(running) < (options["workers"] or len(jobs)):
                job = waiting.pop()
                running[task.remote(job, shared[job.data])] = job
            [done], _ = ray.wait(list(running))
            try:
                record = ray.get(done)
            except ray.exceptions.WorkerCrashedError:
                record = {"error": CRASH}
            except ray.exceptions.RayError as error:
                record = {"error": f"{str(error).strip().splitlines()[-1]} Is recbole-lcdr installed on every node?"}
            yield running.pop(done), record


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise ConfigError(f"cannot reach a Ray cluster at ray_address={address}: {error}") from None


def _start_privately(scratch: Path, n_cpus: int | None) -> None:
    import ray

    # Ray probes cloud metadata addresses, and has no flag against it, unless this file is in its HOME.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    variables = {
        "HOME": str(scratch),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_worker_niceness": "0",  # At Ray's default of 15, any other busy program brings the search to a halt.
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        # The moved HOME would hide packages installed with --user.
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
    }
    _restrict_to_loopback(True)
    _forget_token()
    with _environment(variables):
        ray.init(
            "local",
            num_cpus=n_cpus,
            resources={"TPU": 0},  # Else it asks a metadata server whether there are any.
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _temp_dir=str(scratch),
        )


def _restrict_to_loopback(restrict: bool) -> None:
    """Ray reads this switch from the environment on import, which in this process may have happened already."""
    from ray._private import ray_constants

    by_default = ray_constants.env_bool("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", sys.platform == "linux")
    ray_constants.ENABLE_RAY_CLUSTER = by_default and not restrict


def _forget_token() -> None:
    """Ray keeps the first token that it reads, which would lock this process out of the next cluster."""
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    AuthenticationTokenLoader.instance().reset_cache()


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[Any]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})
