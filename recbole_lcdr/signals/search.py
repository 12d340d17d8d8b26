"""An anytime search for the signals that a log deserves: cheap and useful ones first, each kept only if it helps."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, Generic, TypeVar

from recbole_lcdr.scoring import Histories
from recbole_lcdr.signals.base import Signal
from recbole_lcdr.signals.blend import view_key
from recbole_lcdr.signals.judge import Judge, Study
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.signals.workshop import Effort, Materials, Options, Workshop

Recipe = Callable[[Workshop], Signal]
Step = Callable[[], None]
SomeJudge = TypeVar("SomeJudge", bound=Judge)

# Up to this size every fit takes a moment, so the search also tries what seldom helps.
_SMALL_PAIRS, _SMALL_ITEMS = 250_000, 4000


class Search(ABC, Generic[SomeJudge]):
    """Holds the signals kept so far. After any step, ``scorer`` is a whole model.

    Attributes:
        steps: What is still to do, in order. A step may add another.
    """

    effort: ClassVar[Effort]

    def __init__(self, materials: Materials, options: Options, judge: SomeJudge) -> None:
        self.materials, self.options, self.judge = materials, options, judge
        self.workshop = Workshop(materials, options, self.effort)
        self.is_small = len(materials.log) <= _SMALL_PAIRS and materials.log.n_items <= _SMALL_ITEMS
        self.studies: dict[str, Study] = {}
        self.recipes: dict[str, Recipe] = {}
        self.steps: deque[Step] = deque()

    def advance(self) -> None:
        """Take the next step."""
        self.steps.popleft()()

    def finish(self) -> None:
        """Take all the steps that are left."""
        while self.steps:
            self.advance()

    @abstractmethod
    def reweighed(self, held_out: Histories) -> BlendedScorer:
        """The kept signals, blended by all the log's held-out rows, of which validation had only a part."""

    def remade(self, materials: Materials, scorer: BlendedScorer) -> BlendedScorer:
        """``scorer``, which this search gave, with its signals made again from other materials."""
        workshop = Workshop(materials, self.options, self.effort)
        return replace(scorer, signals=scorer.signals | {name: make(workshop) for name, make in self.recipes.items()})

    def scorer(self) -> BlendedScorer:
        """The best blend of the signals kept so far."""
        return self.judge.scorer(list(self.studies.values()))

    def keep(self, name: str, recipe: Recipe, signal: Signal | None = None) -> None:
        """Keep the signal that ``recipe`` makes, whatever validation says. Pass ``signal`` if it is already made."""
        self.studies[name] = self.judge.study(name, signal or recipe(self.workshop))
        self.recipes[name] = recipe

    def offer(self, name: str, recipe: Recipe) -> bool:
        """Keep the signal that ``recipe`` makes, in place of any of that name, if the blend is the better for it.

        A new signal that the judge's priors trust needs no evidence.
        """
        study = self.judge.study(name, recipe(self.workshop))
        is_trusted = name not in self.studies and any(view_key(name, role) in self.judge.priors for role in study.views)
        with_it = self.studies | {name: study}
        if is_trusted or self.judge.evidence([*with_it.values()]) > self.judge.evidence([*self.studies.values()]):
            self.studies, self.recipes[name] = with_it, recipe
        return self.studies is with_it

    def _studied_by(self, judge: Judge) -> list[Study]:
        return [judge.study(name, study.signal) for name, study in self.studies.items()]

    def _keep_simple_signals(self) -> None:
        """These cost next to nothing, and are all that a user without a history has."""
        if self.options.use_popularity:
            self.keep("popularity", Workshop.popularity)
        if not self.materials.log.likes_only:
            self.keep("mean rating", Workshop.mean_ratings)
        if self.materials.item_features.shape[1]:
            self.keep("features", Workshop.features)
        if self.materials.user_features is not None:
            self.keep("similar users", Workshop.similar_users)
