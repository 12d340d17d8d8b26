"""The commands that train: one run, compare, reproduce and tune."""
