"""The two-phase trainer."""
