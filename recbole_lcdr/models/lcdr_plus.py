"""LCDRPlus: LCDR's phase one among other signals, blended by what validation says."""

from dataclasses import fields, replace
from typing import Self

import numpy as np
import torch
from recbole.config import Config as RecBoleConfig
from recbole.data.dataset import Dataset as RecBoleDataset
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.data.features import Features
from recbole_lcdr.models.confounded import exposure_model
from recbole_lcdr.models.scored import ScoredModel, histories_of, torch_cores
from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.settings.plus import LCDRPlusSettings
from recbole_lcdr.signals.catalogue_search import CatalogueSearch
from recbole_lcdr.signals.exposure import ExposureLogit
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.signals.shown_search import ShownSearch
from recbole_lcdr.signals.workshop import Materials, Options

_ITEM_FEATURE_WIDTH, _USER_FEATURE_WIDTH = 32, 16
_HELD_OUT_SHARE = 0.2


class LCDRPlus(ScoredModel):
    """Each epoch takes one step of a search for signals, and blends those kept so far.

    The last epoch allowed takes all the steps that are left, so that no signal is missed.

    Attributes:
        search: What has been tried and kept. A model that is refitted has that of the validated one.
    """

    settings: LCDRPlusSettings
    defers_phase_one = True

    def __init__(self, config: RecBoleConfig, dataset: RecBoleDataset) -> None:
        super().__init__(config, dataset)
        self.uses_proxies = self.settings.use_user_features
        if self.settings.use_confounder:
            self.exposure_models.append(exposure_model("constrained", self.config, self.data))
        self.search: CatalogueSearch | ShownSearch | None = None
        self._carried: BlendedScorer | None = None

    def carry_over(self, validated: Self, held_out: TrainingData) -> None:
        """Keep the signals that validation chose. All the held-out rows may now weigh them."""
        assert validated.search is not None
        validated.free_memory()
        with torch_cores():
            self.search, self._carried = validated.search, validated.search.reweighed(histories_of(held_out))

    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        with torch_cores():
            materials = self._materials(train)
            if self.search is not None and self._carried is not None:
                self.adopt(self.search.remade(materials, self._carried), materials.log)
            elif len(valid) or not train.protocol.ranks_unseen:
                self.search = self._new_search(materials, valid)
                if not len(valid):
                    self.search.finish()
                    self.adopt(self.search.scorer(), materials.log)
            else:
                self.adopt(self._fitted_on_own_hold_out(materials), materials.log)
        return valid

    def end_epoch(self, epoch: int, rows: Batch) -> None:
        assert self.search is not None
        if self.search.steps:
            with torch_cores():
                self.search.advance()
                if epoch == self.settings.epochs:
                    self.search.finish()
                self.adopt(self.search.scorer(), self.search.materials.log)
        self.is_finished = not self.search.steps

    def validation_scores(self) -> Tensor | None:
        return torch.tensor(self.search.judge.left_out) if isinstance(self.search, ShownSearch) else None

    def log_of(self, data: TrainingData) -> Log:
        log = super().log_of(data)
        return log if self.settings.use_times else replace(log, times=None)

    def _new_search(self, materials: Materials, valid: TrainingData) -> CatalogueSearch | ShownSearch:
        if valid.protocol.ranks_unseen:
            return CatalogueSearch(materials, self._options(), self.log_of(valid))
        is_randomised = valid.protocol.trusts_validation
        return ShownSearch(
            materials, self._options(), histories_of(valid), is_randomised, self.settings.epochs, self.seed
        )

    def _fitted_on_own_hold_out(self, materials: Materials) -> BlendedScorer:
        """Without validation rows, each user's latest pairs stand in. Phase one would see them, so it is left out."""
        log = materials.log
        is_held = log.later < (_HELD_OUT_SHARE * log.lengths[log.users]).astype(int)
        earlier = replace(materials, log=log.where(~is_held), phase_one=None)
        self.search = CatalogueSearch(earlier, self._options(), log.where(is_held))
        self.search.finish()
        return self.search.remade(materials, self.search.scorer())

    def _options(self) -> Options:
        return Options(**{field.name: getattr(self.settings, field.name) for field in fields(Options)})

    def _materials(self, train: TrainingData) -> Materials:
        settings, items, users = self.settings, train.catalog.item_features, train.catalog.user_features
        item_columns = np.zeros((train.item_num - 1, 0), np.float32)
        if settings.use_item_features and items.names:
            item_columns = _principal(items, _ITEM_FEATURE_WIDTH).project(items.codes[1:]).astype(np.float32)
        user_features = _principal(users, _USER_FEATURE_WIDTH) if settings.use_user_features and users.names else None
        phase_one = self._run_phase_one if settings.use_confounder else None
        return Materials(self.log_of(train), item_columns, user_features, phase_one)

    def _run_phase_one(self) -> ExposureLogit:
        self.fit_phase_one()
        trained = self.exposure_models[0]
        weights = {name: tensor.cpu().numpy().copy() for name, tensor in trained.main.state_dict().items()}
        return ExposureLogit(weights, trained.spec.liked_only)


def _principal(features: Features, width: int) -> PrincipalFeatures:
    return PrincipalFeatures.fit(features.codes[1:], features.encoder.n_codes, width)
