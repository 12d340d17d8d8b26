"""Debiased recommendation for RecBole. Every command of ``recbole-lcdr`` is a function here."""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported on first use, so that `--help` and `recommend` need no torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
