"""Inverse propensity scoring (Schnabel et al., 2016)."""

from recbole_lcdr.models.weighted import WeightedMF


class IPS(WeightedMF):
    """Each error is divided by the chance that its row is logged: the log's own figure, or naive Bayes by label."""
