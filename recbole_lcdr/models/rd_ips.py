"""Robust deconfounding of IPS (Ding et al., 2022)."""

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.models.base import Sweep
from recbole_lcdr.models.weighted import WeightedMF
from recbole_lcdr.nn.propensity import Adversary


class RDIPS(WeightedMF):
    """IPS against the worst weights that a hidden confounder of strength Γ allows."""

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.adversary = Adversary(self.n_items, config["sensitivity"])

    def sweeps(self) -> list[Sweep]:
        return [self.ascent(self.errors), *super().sweeps()]
