"""Hyper-parameter search. All code that touches Ray lives here."""
