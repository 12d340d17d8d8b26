"""The stages of phase one. A lone VAE or iVAE has one; LCDR's pair has three."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from recbole_lcdr.nn.autoencoders import Autoencoder, ExposureModel, Gaussian, Users, alignment, item_groups
from recbole_lcdr.nn.optimizer import Adam
from recbole_lcdr.nn.spectral import start_autoencoders
from recbole_lcdr.seeding import seeded
from recbole_lcdr.settings.exposure import ExposureSettings
from recbole_lcdr.training.phase import Phase, live_weights

HELD_OUT_SHARE = 0.2
_ROWS_PER_ITEM, _FEWEST_BATCHES = 4, 10
_SMALLEST_BATCH, _LARGEST_BATCH = 256, 32_768
_REFINING_EPOCHS, _REFINING_ROWS = 80, 3_000_000
_REFINING_RATE_FACTOR = 4


@dataclass
class UserBatch:
    """Users who always share a step, so that their exposure is transposed once, and the iVAE's posterior for them."""

    users: Users
    anchor: Gaussian | None = None


class Stages:
    """Starts an exposure model from its users, and then gives the stages that train it.

    Args:
        model: What is trained, in place.
        users: All users. A fifth of them are held out to stop training.
        settings: Phase one's.
        seed: Of the held-out users, the start and every draw.
    """

    def __init__(self, model: ExposureModel, users: Users, settings: ExposureSettings, seed: int) -> None:
        started = time.perf_counter()
        self.model, self.settings, self.seed = model, settings, seed
        self.n_rows = len(users.exposure.columns)
        self.n_groups = item_groups(len(users), model.spec.n_items)
        self.batch_size = settings.vae_batch_size or _batch_size(users)
        with seeded(seed, "held-out users"):
            order = torch.randperm(len(users)).to(users.proxies.device)
        n_held_out = max(1, int(HELD_OUT_SHARE * len(users)))
        held_out, fitted = order[:n_held_out], order[n_held_out:] if len(users) > 1 else order
        self.fitted, self.held_out = self._batches(users, fitted), self._batches(users, held_out)
        with seeded(seed, "start of phase one"):
            start_autoencoders(model.autoencoders, users.take(fitted))
        self.start_seconds = time.perf_counter() - started

    def in_order(self, name: str) -> list[Phase]:
        """The stages, to be run one after another. The one called ``name`` fits the autoencoder whose code is used."""
        stages = []
        # The iVAE comes first: nothing in Eq. 6 moves it, and it must not be stopped when the VAE is.
        if self.model.anchor is not None:
            stages.append(self.fitting(self.model.anchor, f"{name} iVAE"))
        stages.append(self.fitting(self.model.main, name))
        if epochs := self._refining_epochs():
            stages.append(self.refining(f"{name} encoder", epochs))
        return stages

    def fitting(self, autoencoder: Autoencoder, name: str) -> Phase:
        """Train one autoencoder until its loss on the held-out users stops falling."""
        optimizer = self._optimizer(autoencoder)

        def train_epoch(epoch: int) -> float:
            kl_weight = min(1.0, epoch / (self.settings.kl_warmup_epochs or 1))
            with seeded(self.seed, "fitting", autoencoder.identifiable, epoch):
                return _epoch(optimizer, self.fitted, partial(self._training_loss, autoencoder, kl_weight))

        @torch.no_grad()
        def validate() -> float:
            # The same draws in every epoch, so that scores differ only through the weights.
            with seeded(self.seed, "held-out loss"):
                return float(torch.cat([self.losses(autoencoder, batch) for batch in self.held_out]).mean())

        return self._phase(name, optimizer, train_epoch, validate, self.settings.vae_epochs)

    def refining(self, name: str, epochs: int) -> Phase:
        """Train the main encoder alone, on all users.

        Held-out users stop training before the encoder has learnt what the iVAE knows of each single user. With the
        decoder fixed the model of exposure cannot overfit: these epochs only bring each posterior nearer its optimum.
        """
        main = self.model.main
        optimizer = self._optimizer(main.encoder_weights())

        def train_epoch(epoch: int) -> float:
            # The rate falls to nothing over the second half, which takes the steps' noise out of the codes.
            share = min(1.0, 2 * (epochs - epoch + 1) / epochs)
            optimizer.learning_rate = share * _REFINING_RATE_FACTOR * self.settings.vae_learning_rate
            with seeded(self.seed, "refining", epoch):
                return _epoch(optimizer, self.fitted + self.held_out, partial(self._training_loss, main, 1.0))

        return self._phase(name, optimizer, train_epoch, None, epochs)

    def losses(self, autoencoder: Autoencoder, batch: UserBatch, kl_weight: float = 1.0) -> Tensor:
        """Each user's negative ELBO (Eq. 1); for LCDR's VAE, Eq. 6 negated."""
        losses, codes = autoencoder(batch.users, kl_weight, self.n_groups)
        anchor = self.model.anchor
        if anchor is None or autoencoder is anchor:
            return losses
        if batch.anchor is None:  # The iVAE is trained by now, so its posterior is taken once.
            with torch.no_grad():
                batch.anchor = anchor.posterior(batch.users)
        return losses + self.model.spec.alignment_weight * alignment(codes, batch.anchor.draw())

    def _phase(
        self,
        name: str,
        optimizer: Adam,
        train_epoch: Callable[[int], float],
        validate: Callable[[], float] | None,
        epochs: int,
    ) -> Phase:
        return Phase(
            name,
            partial(live_weights, self.model),
            [optimizer],
            train_epoch,
            validate,
            bigger_is_better=False,
            epochs=epochs,
            patience=self.settings.vae_stopping_step,
            min_gain=self.settings.vae_min_gain,
            rate_setting=f"vae_learning_rate, now {self.settings.vae_learning_rate:g}",
        )

    def _refining_epochs(self) -> int:
        if self.settings.vae_refine_epochs is not None:
            return self.settings.vae_refine_epochs
        if self.model.anchor is None:
            return 0
        # Fewer on a large log, whose users an encoder is too small to tell apart anyway.
        return min(_REFINING_EPOCHS, _REFINING_ROWS // max(1, self.n_rows), self.settings.vae_epochs)

    def _training_loss(self, autoencoder: Autoencoder, kl_weight: float, batch: UserBatch) -> Tensor:
        loss = self.losses(autoencoder, batch, kl_weight).mean()
        if self.settings.vae_norm_penalty:
            loss = loss + self.settings.vae_norm_penalty * sum(map(torch.linalg.vector_norm, autoencoder.parameters()))
        return loss

    def _optimizer(self, part: nn.Module) -> Adam:
        return Adam([part], self.settings.vae_learning_rate, self.settings.vae_weight_decay, self.batch_size)

    def _batches(self, users: Users, rows: Tensor) -> list[UserBatch]:
        n_batches = -(-len(rows) // self.batch_size)
        return [UserBatch(users.take(part)) for part in rows.tensor_split(n_batches)]


def _epoch(optimizer: Adam, batches: Sequence[UserBatch], loss: Callable[[UserBatch], Tensor]) -> float:
    order = torch.randperm(len(batches)).tolist()
    return float(torch.stack([optimizer.step(partial(loss, batches[position])) for position in order]).mean())


def _batch_size(users: Users) -> int:
    """A step updates every item's weights, so a batch must hold several rows per item for cost to follow rows."""
    rows_per_user = max(1.0, len(users.exposure.columns) / len(users))
    by_cost = _ROWS_PER_ITEM * users.exposure.n_columns / rows_per_user
    # Patience is counted in epochs, so an epoch must have enough steps to get over a bump in the loss.
    by_patience = len(users) / _FEWEST_BATCHES
    return int(max(_SMALLEST_BATCH, min(by_cost, by_patience, _LARGEST_BATCH)))
