"""Doubly robust joint learning (Wang et al., 2019)."""

from recbole_lcdr.models.weighted import DoublyRobustMF


class DRJL(DoublyRobustMF):
    """One imputation step and one predictor step on each batch, with naive Bayes weights."""
