"""What a search will try, settled before any data is read."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.experiments.tuning.proposers import ListedPoints, OptunaPoints, Proposer
from recbole_lcdr.experiments.tuning.space import Point, Space, grid_points, grid_size, load_space, random_points
from recbole_lcdr.experiments.tuning.trainable import score_name
from recbole_lcdr.experiments.tuning.trials import TrialRecord
from recbole_lcdr.settings.identity import Identity
from recbole_lcdr.settings.run import bigger_is_better
from recbole_lcdr.settings.sections import Settings
from recbole_lcdr.settings.tune import MAX_TRIALS, SearchKind, TuneOptions

_DEFAULT_TRIALS = 20


@dataclass(frozen=True)
class Design:
    """A search's plan.

    Attributes:
        settings: What all trials share.
        points: The trials of a grid or a random search. None where each depends on those before it.
    """

    options: TuneOptions
    settings: Settings
    space: Space
    kind: SearchKind
    n_trials: int
    points: list[Point] | None

    @property
    def score_name(self) -> str:
        return score_name(self.settings)

    @property
    def bigger_is_better(self) -> bool:
        return bigger_is_better(self.settings.run.valid_metric)

    def identity(self, data_digest: str) -> Identity:
        """The number of trials is no part of it, so that a finished search can be extended."""
        return Identity(
            self.settings,
            data_digest,
            search=self.kind,
            space=repr(self.space),
            scheduler=self.options.scheduler,
            grace_epochs=self.options.grace_epochs,
            seeds_per_trial=self.options.seeds_per_trial,
        )

    def proposer(self, earlier: Sequence[TrialRecord]) -> Proposer:
        if self.points is None:
            return OptunaPoints(self.space, self.settings.run.seed, self.bigger_is_better, earlier)
        return ListedPoints(self.points)


def design_search(options: TuneOptions, settings: Settings, fixed: Collection[str]) -> Design:
    """``fixed`` are the settings that the user gave, which the model's own space then leaves alone."""
    space = load_space(options.params_file, settings.model, fixed)
    size = grid_size(space)
    is_own_grid = options.params_file is not None and size < math.inf
    fits_the_budget = options.num_samples is None or size <= options.num_samples
    kind = options.search or ("grid" if is_own_grid and fits_the_budget else "random")
    if kind == "grid":
        _refuse_large_grid(size, options.num_samples or MAX_TRIALS)
        return Design(options, settings, space, kind, int(size), list(grid_points(space)))
    n_trials = int(min(size, options.num_samples or _DEFAULT_TRIALS))
    if kind == "optuna":
        return Design(options, settings, space, kind, n_trials, None)
    points = list(islice(random_points(space, settings.run.seed), n_trials))
    return Design(options, settings, space, kind, len(points), points)


def _refuse_large_grid(size: float, limit: int) -> None:
    if size == math.inf:
        raise ConfigError("a grid needs a list of values for every setting. Replace the ranges or use --search=random.")
    if size > limit:
        raise ConfigError(f"the grid has {size:,} points, more than {limit:,}. Use --search=random.")
