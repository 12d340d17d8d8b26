import logging
import sys

import pytest

from recbole_lcdr import register


@pytest.fixture(autouse=True)
def stock_recbole(monkeypatch):
    """RecBole's own Config reads the command line and sets a variable, and its runs add log handlers."""
    monkeypatch.setattr(sys, "argv", ["script.py"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(logging.getLogger(), "handlers", list(logging.getLogger().handlers))
    register()
