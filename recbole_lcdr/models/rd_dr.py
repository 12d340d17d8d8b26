"""Robust deconfounding of doubly robust learning (Ding et al., 2022)."""

from recbole.config import Config
from recbole.data.dataset import Dataset

from recbole_lcdr.models.dr_jl import DRJL
from recbole_lcdr.nn.propensity import Adversary
from recbole_lcdr.settings.methods import RDDRSettings
from recbole_lcdr.training.sweeps import Sweep


class RDDR(DRJL):
    """One adversary sets the weights of both the predictor and the imputation model."""

    settings: RDDRSettings

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.adversary = Adversary(self.n_items, self.settings.sensitivity)

    def sweeps(self) -> list[Sweep]:
        ascents = [self.ascent(cost, self.settings) for cost in (self.error_gaps, self.imputation_errors)]
        return [*ascents, *super().sweeps()]
