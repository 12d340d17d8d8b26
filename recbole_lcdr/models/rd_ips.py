"""Robust deconfounding of IPS (Ding et al., 2022)."""

from recbole.config import Config
from recbole.data.dataset import Dataset

from recbole_lcdr.models.weighted import WeightedMF
from recbole_lcdr.nn.propensity import Adversary
from recbole_lcdr.settings.methods import RDIPSSettings
from recbole_lcdr.training.sweeps import Sweep


class RDIPS(WeightedMF):
    """IPS against the worst weights that a hidden confounder of strength Γ allows."""

    settings: RDIPSSettings

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.adversary = Adversary(self.n_items, self.settings.sensitivity)

    def sweeps(self) -> list[Sweep]:
        return [self.ascent(self.errors, self.settings), *super().sweeps()]
