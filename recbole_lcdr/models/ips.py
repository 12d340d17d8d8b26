"""Inverse propensity scoring (Schnabel et al., 2016)."""

from recbole_lcdr.models.weighted import WeightedMF


class IPS(WeightedMF):
    """Each error is divided by the naive Bayes chance that a pair with its label is logged."""
