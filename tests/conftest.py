import logging
import socket

import pytest
import torch
from support import RAW_PATH

from recbole_lcdr.training.phase_one import forget_fits

torch.set_num_threads(1)


def pytest_runtest_setup(item):
    if item.get_closest_marker("coat") and not RAW_PATH:
        pytest.skip("set RECBOLE_LCDR_RAW_PATH to a folder that holds coat.zip")
    if item.get_closest_marker("ray"):
        import psutil

        addresses = [found for all_found in psutil.net_if_addrs().values() for found in all_found]
        outward = [
            a
            for a in addresses
            if a.family in (socket.AF_INET, socket.AF_INET6) and a.address not in ("127.0.0.1", "::1")
        ]
        if outward:
            pytest.skip("Ray is started only where loopback is the only network; see docs/extending.md")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """An empty working folder, no raw data, no remembered phase one, and logging as a library has it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBOLE_LCDR_RAW_PATH", raising=False)
    forget_fits()
    logger = logging.getLogger("recbole_lcdr")
    logger.handlers, logger.propagate = [], True
