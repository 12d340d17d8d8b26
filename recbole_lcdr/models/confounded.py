"""The base of the methods that learn a confounder from exposure and add it to MF."""

from typing import Any, ClassVar

import torch

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.models.mf import MF
from recbole_lcdr.nn.autoencoders import ExposureModel, ExposureSpec, Gaussian
from recbole_lcdr.nn.terms import ConfounderTerm
from recbole_lcdr.seeding import seeded


def exposure_model(kind: Any, config: Config, dataset: Dataset, liked_only: bool | None = None) -> ExposureModel:
    spec = ExposureSpec(
        kind,
        n_items=dataset.item_num - 1,
        n_proxy_codes=dataset.catalog.user_features.encoder.n_codes,
        latent_size=config["latent_size"],
        hidden_size=config["hidden_size"],
        liked_only=config["exposure"] == "liked" if liked_only is None else liked_only,
        learn_prior_mean=kind != "vae" and config["learn_prior_mean"],
        alignment_weight=config["alignment_weight"] if kind == "constrained" else 0.0,
    )
    # Its own stream, so that phase one is the same whatever phase two's settings are.
    with seeded(config["seed"], "exposure model", kind):
        return ExposureModel(spec)


class ConfoundedMF(MF):
    """MF plus z_u·h_i, where z_u joins the codes of the exposure models named in ``kinds``."""

    kinds: ClassVar[tuple[str, ...]]
    loading_scale = 0.01
    uses_proxies = True

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.exposure_models.extend(exposure_model(kind, config, dataset) for kind in self.kinds)
        size = len(self.kinds) * config["latent_size"]
        self.confounder = ConfounderTerm(
            self.n_users, self.n_items, size, config["confounder_draws"], self.loading_scale
        )
        self.terms.append(self.confounder)

    def take_posteriors(self, posteriors: list[Gaussian]) -> None:
        self.confounder.mean[1:] = torch.cat([posterior.mean for posterior in posteriors], dim=1)
        self.confounder.spread[1:] = torch.cat([posterior.spread for posterior in posteriors], dim=1)
