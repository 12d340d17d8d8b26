"""Robust deconfounding of doubly robust learning (Ding et al., 2022)."""

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.models.base import Sweep
from recbole_lcdr.models.weighted import DoublyRobustMF
from recbole_lcdr.nn.propensity import Adversary


class RDDR(DoublyRobustMF):
    """One adversary sets the weights of both the predictor and the imputation model."""

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.adversary = Adversary(self.n_items, config["sensitivity"])

    def sweeps(self) -> list[Sweep]:
        return [self.ascent(self.error_gaps), self.ascent(self.imputation_errors), *super().sweeps()]
