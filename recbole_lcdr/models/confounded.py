"""The base of the methods that learn a confounder from exposure and add it to MF."""

from collections.abc import Callable
from typing import ClassVar, Self

import torch
from recbole.config import Config as RecBoleConfig
from recbole.data.dataset import Dataset as RecBoleDataset

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.training_data import TrainingData
from recbole_lcdr.models.base import LabelFit
from recbole_lcdr.models.mf import MF
from recbole_lcdr.nn.autoencoders import ExposureModel, ExposureSpec, Gaussian, Kind
from recbole_lcdr.nn.exposure_logit import ExposureLogit
from recbole_lcdr.nn.relevance import reliability
from recbole_lcdr.nn.terms import ConfounderTerm, side_by_side
from recbole_lcdr.seeding import seeded
from recbole_lcdr.settings.exposure import (
    ConfoundedSettings,
    ConstrainedSettings,
    ExposureSettings,
    IdentifiableSettings,
)

# The exposure logit's weight while phase two is validated, and wherever there are no validation rows.
_FIRST_WEIGHT = 0.2
_WEIGHTS = (0.0, 0.05, 0.1, 0.2, 0.4, 0.8)


def exposure_model(kind: Kind, config: Config, data: TrainingData) -> ExposureModel:
    """An untrained exposure model.

    Args:
        kind: A VAE, an iVAE, or LCDR's pair of them.
        config: Of a method whose settings include phase one's.
        data: Gives the numbers of items and of proxy codes.
    """
    settings = config.settings.method
    assert isinstance(settings, ExposureSettings)
    spec = ExposureSpec(
        kind,
        n_items=data.item_num - 1,
        n_proxy_codes=data.catalog.user_features.encoder.n_codes,
        latent_size=settings.latent_size,
        hidden_size=settings.hidden_size,
        liked_only=settings.exposure == "liked",
        learn_prior_mean=kind != "vae" and isinstance(settings, IdentifiableSettings) and settings.learn_prior_mean,
        alignment_weight=settings.alignment_weight if isinstance(settings, ConstrainedSettings) else 0.0,
    )
    # Its own stream, so that phase one is the same whatever phase two's settings are.
    with seeded(config.settings.run.seed, "exposure model", kind):
        return ExposureModel(spec)


class ConfoundedMF(MF):
    """MF plus z_u·h_i (Eq. 18), where z_u joins the codes of the exposure models named in ``kinds``.

    That score says whether a user would like an item if shown it. Where a list must also find what they will come
    across, among all unseen items, the decoder's exposure logit is added with a weight chosen on validation.

    Attributes:
        kinds: What phase one trains.
        loading_scale: The size of h's random start.
        exposure_logit: None where the score is the paper's.
    """

    settings: ConfoundedSettings
    kinds: ClassVar[tuple[Kind, ...]]
    loading_scale = 0.01
    uses_proxies = True

    def __init__(self, config: RecBoleConfig, dataset: RecBoleDataset) -> None:
        super().__init__(config, dataset)
        settings, n_models = self.settings, len(self.kinds)
        self.exposure_models.extend(exposure_model(kind, self.config, self.data) for kind in self.kinds)
        self.confounder = ConfounderTerm(
            self.n_users, self.n_items, n_models * settings.latent_size, settings.confounder_draws, self.loading_scale
        )
        self.terms.append(self.confounder)

        weight = settings.exposure_weight
        if weight is None:
            weight = _FIRST_WEIGHT if self.data.protocol.ranks_unseen else 0.0
        self.exposure_logit = None
        if weight:
            width = n_models * (settings.hidden_size + 1)
            self.exposure_logit = ExposureLogit(self.n_users, self.n_items, width, weight)
            self.terms.append(self.exposure_logit)
            self.predicts_label = False

    def carry_over(self, validated: Self, held_out: TrainingData) -> None:
        if self.exposure_logit is not None and validated.exposure_logit is not None:
            self.exposure_logit.weight.copy_(validated.exposure_logit.weight)

    def take_posteriors(self, posteriors: list[Gaussian]) -> None:
        codes = [posterior.mean for posterior in posteriors]
        self.confounder.mean[1:] = torch.cat(codes, dim=1)
        self.confounder.spread[1:] = torch.cat([posterior.spread for posterior in posteriors], dim=1)
        scale = self._confounder_scale()
        self.confounder.mean *= scale
        self.confounder.spread *= scale
        if self.exposure_logit is not None:
            self.exposure_logit.take([model.main for model in self.exposure_models], codes)

    def calibrate(self, validate: Callable[[], float]) -> None:
        if self.exposure_logit is None or self.settings.exposure_weight is not None:
            return
        weight = self.exposure_logit.weight

        def score_with(candidate: float) -> float:
            weight.fill_(candidate)
            return validate()

        weight.fill_(max(_WEIGHTS, key=score_with))

    def label_fit(self) -> LabelFit | None:
        """The label is predicted by the score without the exposure logit."""
        if self.exposure_logit is None:
            return None
        items = torch.arange(self.n_items, device=self.confounder.mean.device)
        vectors = side_by_side(
            torch.zeros_like(block) if term is self.exposure_logit else block
            for term in self.terms
            for block in term.item_blocks(items)
        )
        return LabelFit(vectors, target=torch.tensor([1.0, 0.0, 0.0]))

    def _confounder_scale(self) -> float:
        """z·h can take any size, but a smaller z makes it slower to fit noise before early stopping ends training."""
        if self.settings.confounder_scale is not None:
            return self.settings.confounder_scale
        if self.data.sampling:  # Sampled dislikes are unseen items, which is just what the code predicts.
            return 1.0
        rows = self.data.batch
        return reliability(self.confounder.mean, rows.users, rows.items, rows.labels)
