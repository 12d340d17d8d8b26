"""RecBole's own general models, and any other plain ``GeneralRecommender``, made to look like ours."""

import warnings
from functools import partial
from typing import Any

import torch
from recbole.data.dataset import Dataset as RecBoleDataset
from recbole.data.interaction import Interaction
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.utils import InputType, ModelType
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.bridge.patches import mend_graph_models
from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.settings.training import GradientSettings
from recbole_lcdr.training.batches import EpochRows, EpochTriples, EpochUsers
from recbole_lcdr.training.sweeps import Sweep

# RecBole trains these on batches of users, and picks them by name.
_TRAINED_BY_USER = {"MultiDAE", "MultiVAE", "MacridVAE", "CDAE", "ENMF", "RecVAE", "DiffRec", "LDiffRec"}
_NEED_THEIR_OWN_TRAINER = {"NCL", "RaCT"}
_SCORES_PER_CHUNK = 2**23


def build_stock_model(config: Config, train: Dataset) -> GeneralRecommender:
    """The configured model, built on the likes."""
    if _lineage(config.model_class) & _NEED_THEIR_OWN_TRAINER:
        raise ConfigError(
            f"{config.model} needs a trainer of its own. Run it in RecBole's pipeline, after recbole_lcdr.register()."
        )
    mend_graph_models()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"recbole\.")  # Deprecations that only RecBole can mend.
        try:
            return config.model_class(config, train.positives())
        except (ValueError, AssertionError, NotImplementedError) as error:
            if not config.model_class.__module__.startswith("recbole."):
                raise  # The traceback leads to the user's own code.
            raise ConfigError(f"RecBole's {config.model} refuses its settings: {error}") from error


def adapted(config: Config, dataset: RecBoleDataset, model: GeneralRecommender) -> "StockAdapter":
    """``model``, which was built on ``dataset``, as one of ours."""
    adapter = RecVAEAdapter if "RecVAE" in _lineage(type(model)) else StockAdapter
    return adapter(config, dataset, model)


class StockAdapter(DebiasModel):
    """Gives a plain RecBole model the batches that it expects, and asks it for scores in the way that works.

    Args:
        config: The run's.
        dataset: The data set that the model was built on.
        model: The model itself.
    """

    resumes = False  # It may keep state outside its tensors.

    def __init__(self, config: Config, dataset: RecBoleDataset, model: GeneralRecommender) -> None:
        super().__init__(config, dataset)
        self.model = model
        self.is_prepared = True
        self.trains_by_user = bool(_lineage(type(model)) & _TRAINED_BY_USER)
        self.is_pairwise = getattr(model, "input_type", None) == InputType.PAIRWISE
        self.takes_steps = isinstance(self.settings, GradientSettings)
        self.predicts_label = self.takes_steps and not (self.is_pairwise or self.trains_by_user)

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        if not (self.trains_by_user or self.model.type == ModelType.TRADITIONAL):
            return self._predict(users, items)
        # These models' `predict` scores every item once per pair, loops in Python, or (DiffRec) picks the wrong entry.
        distinct, positions = users.unique(return_inverse=True)
        scores = torch.empty(len(users), device=users.device)
        size = max(1, _SCORES_PER_CHUNK // self.n_items)
        for start in range(0, len(distinct), size):
            table = self.all_scores(distinct[start : start + size]).to(scores)
            inside = (positions >= start) & (positions < start + size)
            scores[inside] = table[positions[inside] - start, items[inside]]
        return scores

    def all_scores(self, users: Tensor) -> Tensor:
        try:
            scores = self.model.full_sort_predict(Interaction({self.USER_ID: users}))
        except NotImplementedError:
            pairs = torch.cartesian_prod(users, torch.arange(self.n_items, device=users.device))
            chunks = pairs.split(self.config.settings.run.pairs_at_a_time)
            scores = torch.cat([self._predict(*chunk.unbind(dim=1)) for chunk in chunks])
        return scores.view(-1, self.n_items)

    def profiles(self, users: Tensor) -> None:
        return None

    def loss(self, batch: Batch) -> Tensor:
        label_field = self.config.settings.data.LABEL_FIELD
        fields = {self.USER_ID: batch.users, self.ITEM_ID: batch.items, label_field: batch.labels}
        if batch.items.dim() == 2:
            # RecBole's layout, on which SimpleX relies: the whole batch again for each further dislike.
            fields[self.ITEM_ID], dislikes = batch.items[:, 0], batch.items[:, 1:]
            fields = {name: column.expand(dislikes.shape[1], -1).flatten() for name, column in fields.items()}
            fields[self.NEG_ITEM_ID] = dislikes.T.flatten()
        losses = self.model.calculate_loss(Interaction(fields))
        return torch.stack([loss.sum() for loss in (losses if isinstance(losses, tuple) else [losses])]).sum()

    def sweeps(self) -> list[Sweep]:
        return [Sweep([self.step(self.model)])] if self.takes_steps else []

    def epoch_rows(self) -> EpochRows:
        if self.trains_by_user:
            return EpochUsers(self.data)
        if self.is_pairwise:
            return EpochTriples(self.data.positives())
        # With its sampling off, a pointwise model learns from the log's own dislikes.
        return EpochRows(self.data.positives() if self.data.sampling else self.data)

    def other_parameter(self) -> dict[str, Any]:
        return self.model.other_parameter()

    def load_other_parameter(self, para: dict[str, Any] | None) -> None:
        self.model.load_other_parameter(para)

    def _predict(self, users: Tensor, items: Tensor) -> Tensor:
        return self.model.predict(Interaction({self.USER_ID: users, self.ITEM_ID: items})).view(-1)


class RecVAEAdapter(StockAdapter):
    """RecVAE takes several passes for its encoder, then for its decoder, and makes the new encoder its prior."""

    def sweeps(self) -> list[Sweep]:
        encoding = self.step(self.model.encoder, loss=partial(self._loss_of, encoder=True))
        decoding = self.step(self.model.decoder, loss=partial(self._loss_of, encoder=False))
        steps = [encoding] * self.config["n_enc_epochs"] + [decoding] * self.config["n_dec_epochs"]
        return [Sweep([step], stream=f"pass {number}") for number, step in enumerate(steps)]

    def end_epoch(self, epoch: int, rows: Batch) -> None:
        self.model.update_prior()  # The decoder's gradient does not depend on the prior, so this can come last.

    def _loss_of(self, batch: Batch, encoder: bool) -> Tensor:
        return self.model.calculate_loss(Interaction({self.USER_ID: batch.users}), encoder_flag=encoder)


def _lineage(model: type) -> set[str]:
    return {parent.__name__ for parent in model.__mro__}
