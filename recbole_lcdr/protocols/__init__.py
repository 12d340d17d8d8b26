"""Protocols: which rows train, which validate and which test, and what those are ranked among."""
