"""What every method shares: a score that is one inner product, and a declared plan of training steps."""

from collections.abc import Callable
from functools import reduce
from typing import Any, ClassVar, NamedTuple, Self

import torch
from recbole.config import Config as RecBoleConfig
from recbole.data.dataset import Dataset as RecBoleDataset
from recbole.data.interaction import Interaction
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.utils import InputType
from torch import Tensor, nn

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import ROW_FIELD
from recbole_lcdr.bridge.stock_data import training_data
from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.nn.autoencoders import Gaussian
from recbole_lcdr.nn.terms import side_by_side
from recbole_lcdr.scoring import ItemProfiles, Scorer, UserProfiles
from recbole_lcdr.seeding import seeded
from recbole_lcdr.settings.training import GradientSettings, MethodSettings
from recbole_lcdr.training.batches import EpochRows
from recbole_lcdr.training.checkpoint import Checkpoints
from recbole_lcdr.training.phase import PhaseLog
from recbole_lcdr.training.phase_one import fit_exposure_model
from recbole_lcdr.training.sweeps import Step, Sweep, Sweeper

_ROWS_PER_CHUNK = 2**14


class LabelFit(NamedTuple):
    """How to fit a new user, for a model whose score is not itself a prediction of the label."""

    items: Tensor  # Their product with a user's vector predicts the target.
    target: Tensor  # The target is [label, rating, 1] times this.


class DebiasModel(GeneralRecommender):
    """A model whose score is ``user_vectors(users) · item_vectors(items)``.

    A subclass appends to ``terms`` and overrides ``loss``; evaluation, saving and serving then come for free. Its own
    settings and their default values go in ``defaults``.

    Args:
        config: Ours or RecBole's.
        dataset: The training rows: our ``Dataset`` or any of RecBole's.

    Attributes:
        settings: The model's own settings, as a typed object.
        data: The training rows and the features, whichever kind of data set they came from.
        terms: The parts of the score.
        exposure_models: What phase one trains.
        posteriors: What each of those has inferred of every user.
        uses_proxies: Whether features alone can say something about a new user.
        predicts_label: Whether the score estimates the label, so that errors such as RMSE mean something.
        stops_early: Whether the best epoch on validation is kept, rather than the last.
        resumes: Whether ``state_dict`` holds all that phase two changes, so that a killed run can go on.
        defers_phase_one: If true, the model calls ``fit_phase_one`` itself.
        is_finished: A model sets this to end phase two.
    """

    input_type = InputType.POINTWISE
    defaults: ClassVar[dict[str, Any]] = {}
    other_parameter_name: ClassVar[list[str]] = ["is_prepared"]  # RecBole keeps these in a checkpoint.
    settings: MethodSettings
    uses_proxies = False
    predicts_label = True
    stops_early = True
    resumes = True
    defers_phase_one = False

    def __init__(self, config: RecBoleConfig, dataset: RecBoleDataset) -> None:
        super().__init__(config, dataset)
        self.config = Config.of(config, type(self))
        self.settings = self.config.settings.method
        self.seed = self.config.settings.run.seed
        self.data = training_data(self.config, dataset)
        self.terms: Any = nn.ModuleList()
        self.exposure_models: Any = nn.ModuleList()
        self.posteriors: list[Gaussian] = []
        self.phase_logs: dict[str, PhaseLog] = {}
        self.is_prepared = self.is_finished = False
        self._checkpoints: Checkpoints | None = None

    # The score.

    def user_vectors(self, users: Tensor) -> Tensor:
        """[users, width]."""
        return side_by_side(block for term in self.terms for block in term.user_blocks(users))

    def item_vectors(self, items: Tensor) -> Tensor:
        """[items, width]."""
        return side_by_side(block for term in self.terms for block in term.item_blocks(items))

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        """The score of each pair."""
        own = type(self)
        if (own.user_vectors, own.item_vectors) == (DebiasModel.user_vectors, DebiasModel.item_vectors):
            return reduce(torch.add, (term(users, items) for term in self.terms))  # Spares joining the blocks.
        return (self.user_vectors(users) * self.item_vectors(items)).sum(dim=1)

    def all_scores(self, users: Tensor) -> Tensor:
        """[users, items], with the padding item."""
        return self.user_vectors(users) @ self.item_vectors(torch.arange(self.n_items, device=users.device)).T

    @torch.no_grad()
    def profiles(self, users: Tensor) -> tuple[UserProfiles, ItemProfiles] | None:
        """Both sides of these users' scores, without the padding item. None if the score has no such form."""
        item_chunks = torch.arange(1, self.n_items, device=users.device).split(_ROWS_PER_CHUNK)
        item_vectors = torch.cat([self.item_vectors(chunk).float().cpu() for chunk in item_chunks])
        return UserProfiles(self.user_vectors(users).float().cpu().numpy()), ItemProfiles(item_vectors.numpy())

    # The plan of training.

    def errors(self, batch: Batch) -> Tensor:
        """Each row's squared error."""
        return nn.functional.mse_loss(self(batch.users, batch.items), batch.labels, reduction="none")

    def loss(self, batch: Batch) -> Tensor:
        """What phase two minimises on a batch."""
        return self.errors(batch).mean()

    def step(self, *parts: nn.Module, loss: Callable[[Batch], Tensor] | None = None) -> Step:
        """A step that moves ``parts`` at the run's ``learning_rate`` and ``weight_decay``, by default on ``loss``."""
        settings = self._gradient_settings()
        return Step(parts, loss or self.loss, settings.learning_rate, settings.weight_decay)

    def sweeps(self) -> list[Sweep]:
        """The passes that make one epoch of phase two. By default one, which trains everything on ``loss``."""
        own = nn.ParameterList(self.parameters(recurse=False))
        return [Sweep([self.step(own, *(part for part in self.children() if part is not self.exposure_models))])]

    def epoch_rows(self) -> EpochRows:
        """What draws the rows of each epoch."""
        return EpochRows(self.data)

    # Hooks, in the order in which they are called.

    def carry_over(self, validated: Self, held_out: TrainingData) -> None:
        """Before a refit on the whole log: take what validation chose for ``validated``, which lacked ``held_out``."""

    def take_posteriors(self, posteriors: list[Gaussian]) -> None:
        """Receive the posterior of each trained exposure model, with a row for every user but the padding."""

    def warm_up(self) -> list[Sweep]:
        """Passes to run once, before phase two."""
        return []

    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        """Called just before phase two. Returns the validation rows that are left for early stopping."""
        return valid

    def end_epoch(self, epoch: int, rows: Batch) -> None:
        """Called after each epoch's sweeps, counting from 1, with that epoch's rows."""

    def validation_scores(self) -> Tensor | None:
        """A model that fits weights to validation rows returns each row's score with its user left out of that fit."""
        return None

    def calibrate(self, validate: Callable[[], float]) -> None:
        """Called after phase two if there are validation rows. ``validate`` scores the model; bigger is better."""

    def scorer(self) -> Scorer | None:
        """For saving a model that makes every user's profile from their history."""
        return None

    def label_fit(self) -> LabelFit | None:
        """For saving a model whose score is not itself a prediction of the label."""
        return None

    # What comes before phase two.

    def get_ready(
        self, train: TrainingData, valid: TrainingData, checkpoints: Checkpoints | None = None
    ) -> TrainingData:
        """Run phase one, the warm-up and ``prepare``. Returns the validation rows that are left for early stopping."""
        self.data, self._checkpoints, self.is_finished = train, checkpoints, False
        if not self.defers_phase_one:
            self.fit_phase_one()
        if sweeps := self.warm_up():
            settings = self._gradient_settings()
            sweeper = Sweeper(sweeps, settings, settings.batch_size(len(train)), self.seed)
            for number, sweep in enumerate(sweeps):
                sweeper.run(sweep, train.batch, "warm-up", number)
        with seeded(self.seed, "prepare"):
            left = self.prepare(train, valid)
        self.is_prepared = True
        return left

    def fit_phase_one(self) -> None:
        """Train the exposure models, and hand their posteriors to ``take_posteriors``."""
        self.posteriors = []
        for number, exposure_model in enumerate(self.exposure_models, start=1):
            name = "phase one" if number == 1 else f"phase one {number}"
            with torch.enable_grad():
                posterior, log = fit_exposure_model(exposure_model, name, self.config, self.data, self._checkpoints)
            self.posteriors.append(posterior)
            self.phase_logs[name] = log
        if self.posteriors:
            self.take_posteriors(self.posteriors)

    # RecBole's interface.

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        """``loss`` on one of RecBole's batches."""
        self._require_preparation()
        if (label_field := self.config.settings.data.LABEL_FIELD) not in interaction:
            raise ConfigError(f"{self.config.model} needs labels. Set threshold, or train_neg_sample_args.")
        users, items = interaction[self.USER_ID], interaction[self.ITEM_ID]
        rows = interaction.interaction.get(ROW_FIELD, torch.arange(len(users), device=users.device))
        return self.loss(Batch(users, items, interaction[label_field].float(), rows))

    def predict(self, interaction: Interaction) -> Tensor:
        """The score of each pair."""
        self._require_preparation()
        return self(interaction[self.USER_ID], interaction[self.ITEM_ID])

    def full_sort_predict(self, interaction: Interaction) -> Tensor:
        """Each user's score of every item, flattened."""
        self._require_preparation()
        return self.all_scores(interaction[self.USER_ID]).view(-1)

    def _require_preparation(self) -> None:
        """A trainer that is not ours knows nothing of phase one or of propensities, and would train plain MF."""
        if self.is_prepared:
            return
        sweeps = self.sweeps()
        takes_one_step = len(sweeps) == 1 and [step.loss for step in sweeps[0].steps] == [self.loss]
        if not takes_one_step or type(self).end_epoch is not DebiasModel.end_epoch:
            raise ConfigError(
                f"{self.config.model} is not trained, and RecBole's own Trainer cannot take its steps. Use "
                "recbole_lcdr.Trainer, which get_trainer gives after recbole_lcdr.register()."
            )
        with torch.enable_grad():
            self.get_ready(self.data, self.data.with_rows(self.data.rows[:0]))
        self.train(self.training)  # Renews what is drawn from the posterior.

    def _gradient_settings(self) -> GradientSettings:
        if not isinstance(self.settings, GradientSettings):
            raise ConfigError(f"{self.config.model} has no learning_rate. Derive it from a model that has, such as MF.")
        return self.settings
