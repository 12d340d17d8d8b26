"""How many runs share a GPU. No GPU is needed: only the counting is tested."""

import pytest
import torch

from recbole_lcdr.experiments import cluster
from recbole_lcdr.experiments.jobs import processes
from recbole_lcdr.settings.plans import plan


def planned(**arguments):
    search = plan("tune", arguments)
    return search.options, search.settings[0]


@pytest.mark.parametrize(
    ("arguments", "n_workers"),
    [({}, 4), ({"gpus_per_run": 1}, 1), ({"workers": 8, "gpus_per_run": 0.4}, 2), ({"use_gpu": False}, 16)],
)
def test_local_workers_fit_on_the_gpu(arguments, n_workers, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(processes, "cpu_count", lambda: 16)
    assert processes.count_workers(*planned(**arguments)) == n_workers


@pytest.mark.parametrize(
    ("arguments", "n_gpus", "expected"),
    [({"gpus_per_run": 0.5}, 2, (0.5, 4)), ({}, 8, (0.25, 16)), ({}, 0, (0, 16)), ({"use_gpu": False}, 2, (0, 16))],
)
def test_runs_on_ray_fit_on_its_gpus(arguments, n_gpus, expected, monkeypatch):
    monkeypatch.setattr(cluster.ray, "cluster_resources", lambda: {"CPU": 16, "GPU": n_gpus})
    assert cluster.Allotment.of(*planned(**arguments)) == cluster.Allotment(*expected)
