"""The ``tune`` command: a search of one model's settings on Ray Tune."""
