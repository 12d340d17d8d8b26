"""LCDRPlus: LCDR's phase one with a stronger phase two."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Batch, Dataset
from recbole_lcdr.models.base import DebiasModel, LabelFit, Sweep
from recbole_lcdr.models.confounded import exposure_model
from recbole_lcdr.nn.alternating import AlternatingRidge, RidgeSettings
from recbole_lcdr.nn.autoencoders import Gaussian
from recbole_lcdr.nn.blend import Blender
from recbole_lcdr.nn.features import principal_features, profiles, project
from recbole_lcdr.nn.sparse import look_up, pair_products

_FEATURE_WIDTH = 32
# Where the search starts, for targets and confounders of unit variance.
_START = RidgeSettings(10, 2, 10, 10, 20, background=0.05, level=-0.5, graded=0.7)
_STEP = 0.7
# On small data fits are cheap and validation is noisy, so more are tried and the best few are averaged.
_ROWS_PER_EPOCH, _MOST_FITS_PER_EPOCH, _MOST_FITS_KEPT = 250_000, 10, 8


class LCDRPlus(DebiasModel):
    """Ridge-fitted factors, item features and confounder terms, blended with exposure on randomised rows.

    An epoch tries new penalties near the best so far and blends again.
    """

    stops_early = False
    kept_users: Tensor
    kept_items: Tensor
    kept_settings: Tensor
    kept_scores: Tensor
    item_features: Tensor
    rating_items: Tensor
    mix: Tensor
    logged_weight: Tensor
    left_out: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.uses_proxies = config["use_confounder"]
        if config["use_confounder"]:
            self.exposure_models.append(exposure_model("constrained", config, dataset))
        self.codes = torch.zeros(self.n_users, config["latent_size"] * config["use_confounder"], device=self.device)
        features, columns = dataset.catalog.item_features, torch.zeros(self.n_items - 1, 0)
        if config["use_item_features"] and features.names:
            codes = torch.tensor(features.codes[1:])
            columns = project(codes, *principal_features(codes, features.encoder.n_codes, _FEATURE_WIDTH))
        self.register_buffer("item_features", pad(columns, (0, 0, 1, 0)))
        self.fits_per_epoch = min(max(1, _ROWS_PER_EPOCH // len(dataset)), _MOST_FITS_PER_EPOCH)
        n_kept, size = min(self.fits_per_epoch, _MOST_FITS_KEPT), config["embedding_size"]
        self.register_buffer("kept_users", torch.zeros(n_kept, self.n_users, size + 1 + columns.shape[1]))
        self.register_buffer("kept_items", torch.zeros(n_kept, self.n_items, size + 1 + self.codes.shape[1]))
        self.register_buffer("kept_settings", torch.zeros(n_kept, len(_START)))
        self.register_buffer("kept_scores", torch.full((n_kept,), -torch.inf, dtype=torch.float64))
        rating_width = n_kept * size + 2 + columns.shape[1] + self.codes.shape[1]
        width = rating_width + (config["hidden_size"] + 1) * config["use_confounder"] + columns.shape[1] + 3
        self.users, self.items = (nn.Parameter(torch.zeros(rows, width)) for rows in (self.n_users, self.n_items))
        self.register_buffer("rating_items", torch.zeros(self.n_items, rating_width))
        self.register_buffer("mix", torch.zeros(2))
        self.register_buffer("logged_weight", torch.zeros(()))
        self._describe_log(dataset)

    def user_vectors(self, users: Tensor) -> Tensor:
        return self.users[users]

    def item_vectors(self, items: Tensor) -> Tensor:
        return self.items[items]

    def pair_offsets(self, users: Tensor, items: Tensor) -> Tensor:
        """A logged pair keeps part of its own residual. This helps no unseen pair and is no debiasing."""
        user_vectors = self.users.detach()[:, : self.rating_items.shape[1]]
        return self.logged_weight * self._logged_residuals(user_vectors, self.rating_items, self.mix, users, items)

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        return super().forward(users, items) + self.pair_offsets(users, items)

    def all_scores(self, users: Tensor) -> Tensor:
        pairs = torch.cartesian_prod(users, torch.arange(self.n_items, device=users.device))
        return super().all_scores(users) + self.pair_offsets(*pairs.unbind(dim=1)).view(len(users), -1)

    def label_fit(self) -> LabelFit:
        items = pad(self.rating_items, (0, self.items.shape[1] - self.rating_items.shape[1]))
        return LabelFit(items, self.standardise @ self.mix, self.item_features)

    def sweeps(self) -> list[Sweep]:
        return []

    def take_posteriors(self, posteriors: list[Gaussian]) -> None:
        self.codes[1:] = posteriors[0].mean

    def validation_scores(self) -> Tensor:
        return self.left_out

    @torch.no_grad()
    def prepare(self, train: Dataset, valid: Dataset) -> Dataset:
        self.valid = valid.batch
        self.register_buffer("left_out", self.mix.new_zeros(len(valid)))
        # Only rows that the old policy did not choose can say what exposure is worth.
        self.trusts_validation = train.evaluation in ("randomized", "presplit") and len(valid) > 0
        centred = pad(self.codes[1:] - self.codes[1:].mean(dim=0), (0, 0, 1, 0))
        confounders = centred / (centred.square().sum() / self.n_users).sqrt().clamp(min=0.1)
        sides = [pad(side, (1, 0), value=1.0) for side in (confounders, self.item_features)]
        for side in sides:
            side[0] = 0  # Keeps the padding user and item out of the sums over all pairs.
        self.solver = AlternatingRidge(train.batch.users, train.batch.items, self._targets(train), *sides)
        self.signals = self._exposure_signals(train)
        self.signal_scores = [self._on_validation(*signal) for signal in self.signals]
        if len(valid):
            targets = self._targets(valid).mean(dim=1) if self.is_graded else self.valid.labels
            self.blender = Blender(valid.rows.users, valid.rows.items, targets.cpu().numpy(), self.n_items)
        return valid

    @torch.no_grad()
    def end_epoch(self, epoch: int, rows: Batch) -> None:
        for attempt in range(self.fits_per_epoch if len(self.valid) or epoch == 1 else 0):
            self._try(self._propose(is_first=(epoch, attempt) == (1, 0) or not len(self.valid)))
        self._blend()

    def _describe_log(self, train: Dataset) -> None:
        self.likes_only = train.likes_only
        self.is_graded = self.config["use_graded_ratings"] and not self.likes_only
        # Maps [label, rating, 1] to the two targets, each with mean 0 and variance 1. Mere likes all count as 1.
        self.standardise = torch.tensor([[2.0, 2], [0, 0], [-1, -1]], device=self.device)
        for column, values in enumerate(() if self.likes_only else (train.rows.labels, train.rows.ratings)):
            self.standardise[:, column] = 0
            self.standardise[column, column], self.standardise[2, column] = (
                1 / float(values.std()),
                -float(values.mean() / values.std()),
            )
        self.logged_pairs, positions = (train.batch.users * self.n_items + train.batch.items).unique(
            return_inverse=True
        )
        totals = self.standardise.new_zeros(len(self.logged_pairs), 2).index_add_(0, positions, self._targets(train))
        self.logged_targets = totals / torch.bincount(positions)[:, None]

    def _targets(self, data: Dataset) -> Tensor:
        columns = torch.tensor(np.c_[data.rows.labels, data.rows.ratings], device=self.device)
        return columns @ self.standardise[:2] + self.standardise[2]

    def _exposure_signals(self, train: Dataset) -> list[tuple[Tensor, Tensor]]:
        """User and item vectors of: the decoder's exposure logit, the user's feature profile, and popularity."""
        history = train.exposure(liked_only=False).exposure
        signals = [
            (model.main.decode(self.codes), pad(model.main.item_output.detach(), (0, 0, 1, 0)))
            for model in self.exposure_models
        ]
        if self.item_features.shape[1]:
            signals.append((pad(profiles(history, self.item_features[1:]), (0, 0, 1, 0)), self.item_features))
        for weights in (None, train.batch.labels):
            counts = torch.bincount(train.batch.items, weights, self.n_items).float() * self.config["use_popularity"]
            signals.append((counts.new_ones(self.n_users, 1), counts.log1p()[:, None]))
        return signals

    def _propose(self, is_first: bool) -> RidgeSettings:
        """A random step from the middle of the settings kept so far."""
        settings = _START._replace(background=1.0, level=-1.0) if self.likes_only else _START
        if not is_first:
            kept, steps = self.kept_settings[self.kept_scores.isfinite()].cpu(), _STEP * torch.randn(len(_START))
            scales = (kept[:, :-2].log().mean(dim=0) + steps[:-2]).exp()
            level, graded = (kept[:, -2:].mean(dim=0) + steps[-2:] * torch.tensor([0.7, 0.3])).tolist()
            penalties, background = scales[:-1].clamp(0.1, 1e5).tolist(), float(scales[-1].clamp(1e-4, 100))
            settings = RidgeSettings._make([*penalties, background, min(level, 0.0), min(max(graded, 0.0), 1.0)])
        return settings if self.is_graded else settings._replace(graded=0.0)

    def _try(self, settings: RidgeSettings) -> None:
        # Starting near the best fit lets a few sweeps converge; the noise revives factors that it shrank to nothing.
        items = self.kept_items[self.kept_scores.argmax()].clone()
        items[1:, : self.config["embedding_size"]] += 0.1 * torch.randn_like(items[1:, : self.config["embedding_size"]])
        for _ in range(self.config["ridge_sweeps"]):
            users, items = self.solver.sweep(items, settings)
        score = 0.0
        if len(self.valid):
            mix = self.mix.new_tensor([1 - settings.graded, settings.graded])
            score = self.blender.explained(
                self._validation_signals(*self.solver.vectors(users[None], items[None]), mix)
            )
        worst = self.kept_scores.argmin()
        if score > self.kept_scores[worst]:
            self.kept_users[worst], self.kept_items[worst], self.kept_scores[worst] = users, items, score
            self.kept_settings[worst] = torch.tensor(settings)

    def _blend(self) -> None:
        # Until every place is taken, the best fit stands in for the missing ones.
        fits = torch.where(
            self.kept_scores.isfinite(),
            torch.arange(len(self.kept_scores), device=self.device),
            self.kept_scores.argmax(),
        )
        users, items = self.solver.vectors(self.kept_users[fits], self.kept_items[fits])
        graded = self.kept_settings[fits, -1].mean()
        self.mix.copy_(torch.stack([1 - graded, graded]))
        self.rating_items.copy_(items)
        weights, corrections = [1.0] + [0.0] * (1 + len(self.signals)), np.zeros(self.n_items)
        if self.trusts_validation:
            signals = self._validation_signals(users, items, self.mix)
            fitted, corrections, left_out = self.blender.fit(signals, self.config["use_item_correction"])
            weights = fitted.tolist()
        else:
            left_out = self._on_validation(users, items)
        self.left_out.copy_(torch.from_numpy(left_out))
        self.logged_weight.fill_(weights.pop(1))
        parts = [(users, items), *self.signals]
        self.users.copy_(pad(torch.cat([part[0] for part in parts], dim=1), (0, 1), value=1.0))
        self.items[:, :-1] = torch.cat([weight * part[1] for weight, part in zip(weights, parts, strict=True)], dim=1)
        self.items[:, -1] = torch.from_numpy(corrections)

    def _validation_signals(self, users: Tensor, items: Tensor, mix: Tensor) -> list[np.ndarray]:
        if not self.trusts_validation:
            return [self._on_validation(users, items)]
        residuals = self._logged_residuals(users, items, mix, self.valid.users, self.valid.items)
        return [
            self._on_validation(users, items),
            residuals.cpu().numpy() * self.config["use_logged_ratings"],
            *self.signal_scores,
        ]

    def _on_validation(self, users: Tensor, items: Tensor) -> np.ndarray:
        return pair_products(users, items, self.valid.users, self.valid.items).cpu().numpy()

    def _logged_residuals(
        self, user_vectors: Tensor, item_vectors: Tensor, mix: Tensor, users: Tensor, items: Tensor
    ) -> Tensor:
        positions, is_logged = look_up(self.logged_pairs, users * self.n_items + items)
        fitted = pair_products(user_vectors, item_vectors, users[is_logged], items[is_logged])
        return mix.new_zeros(len(users)).masked_scatter_(
            is_logged, self.logged_targets[positions[is_logged]] @ mix - fitted
        )
