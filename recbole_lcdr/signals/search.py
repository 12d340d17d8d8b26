"""An anytime search for the signals that a log deserves: cheap and useful ones first, each kept only if it helps."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar, Generic, TypeVar

import numpy as np

from recbole_lcdr.scoring import Histories
from recbole_lcdr.signals.base import Signal
from recbole_lcdr.signals.blend import view_key
from recbole_lcdr.signals.catalogue_judge import CatalogueJudge
from recbole_lcdr.signals.correction import Corrector, as_descriptors, log_descriptors
from recbole_lcdr.signals.judge import Judge, Study
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.ratings import RatingFits, RidgeFit, Scale
from recbole_lcdr.signals.ridge_search import RidgeSearch
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.signals.shown_judge import ShownJudge
from recbole_lcdr.signals.simple import LoggedRatings
from recbole_lcdr.signals.workshop import Effort, Materials, Options, Workshop

Recipe = Callable[[Workshop], Signal]
Step = Callable[[], None]
SomeJudge = TypeVar("SomeJudge", bound=Judge)

# Up to this size every fit takes a moment, so the search also tries what seldom helps.
_SMALL_PAIRS, _SMALL_ITEMS = 250_000, 4000
_NOTABLE_GAIN = 0.002  # In log-likelihood per validation row.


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


class CatalogueSearch(Search[CatalogueJudge]):
    """For lists from all unseen items.

    Args:
        held_out: The validation pairs.
    """

    effort = Effort(work=8e10, n_links=4_000_000)

    def __init__(self, materials: Materials, options: Options, held_out: Log) -> None:
        super().__init__(materials, options, CatalogueJudge(materials.log, held_out))
        log, steps = materials.log, self.steps
        steps.append(self._start)
        if options.use_item_links:
            steps.append(self._add_links)
        if self.options.use_implicit_factors:
            steps.append(self._add_factors)
        if not log.likes_only:
            steps.append(self._add_dislikes)
        if self.is_small:
            steps.append(self._tune)
        if self.is_small and self.materials.phase_one is not None:
            steps.append(self._add_exposure)
        steps.append(self._renew)

    def reweighed(self, held_out: Histories) -> BlendedScorer:
        if not self.judge.wants_more_users:
            return self.scorer()
        judge = CatalogueJudge(self.materials.log, Log.of(held_out, self.materials.log.n_items))
        studies = self._studied_by(judge)
        for _ in range(2):
            judge.renew_candidates(studies)
        return judge.scorer(studies)

    def _start(self) -> None:
        self._keep_simple_signals()
        if self.options.use_item_links:
            self.keep("liked links", partial(Workshop.links, liked_only=True))
        else:
            self.keep("ratings", Workshop.usual_ratings)
        self._renew()

    def _add_links(self) -> None:
        if self.materials.log.times is not None:
            self.offer("next items", partial(Workshop.next_items, window=30))
            self.offer("very next items", partial(Workshop.next_items, window=3))
        self.offer("shared users", Workshop.shared_users)
        self._renew()

    def _add_factors(self) -> None:
        self.offer("shown factors", partial(Workshop.factors, liked_only=False))
        self.offer("communities", Workshop.small_communities)

    def _add_dislikes(self) -> None:
        if self.options.use_implicit_factors:
            self.offer("liked factors", partial(Workshop.factors, liked_only=True))
        if self.options.use_item_links:
            self.offer("shown links", partial(Workshop.links, liked_only=False))
            self.offer("ratings", Workshop.usual_ratings)

    def _tune(self) -> None:
        """Try a stronger penalty and, failing that, a weaker one."""
        for name, make, liked_only, factor in (
            ("liked links", Workshop.links, True, 4.0),
            ("shown factors", Workshop.factors, False, 2.0),
        ):
            if name in self.studies and not self.offer(name, partial(make, liked_only=liked_only, strength=factor)):
                self.offer(name, partial(make, liked_only=liked_only, strength=1 / factor))

    def _add_exposure(self) -> None:
        self.offer("exposure", lambda workshop: workshop.exposure)

    def _renew(self) -> None:
        self.judge.renew_candidates(list(self.studies.values()))


class ShownSearch(Search[ShownJudge]):
    """For the order of items that are shown, at random or by the old policy.

    Args:
        rows: The validation rows.
        are_randomised: Only then do they say what is wrong with the log, and correct each item.
        most_steps: The search for the ridge fit's settings takes no further rounds beyond this.
    """

    effort = Effort(work=2e10, n_links=250_000)

    def __init__(
        self, materials: Materials, options: Options, rows: Histories, are_randomised: bool, most_steps: int, seed: int
    ) -> None:
        super().__init__(
            materials, options, ShownJudge(materials.log, rows, options.use_graded_ratings, are_randomised)
        )
        self.are_randomised, self._is_confounded = are_randomised, materials.phase_one is not None
        self._ridge = RidgeSearch(self.workshop, self._is_confounded, self._evidence_with, not self.judge.is_thin, seed)
        self.steps.append(self._start)
        if options.use_item_links or options.use_implicit_factors:
            self.steps.append(self._add_neighbours)
        if self._is_confounded:
            self.steps.append(self._add_exposure)
        self._rounds_left = min(self._ridge.most_rounds, most_steps - len(self.steps))
        self.steps.append(self._search_ratings)

    def reweighed(self, held_out: Histories) -> BlendedScorer:
        if self.are_randomised:
            return self.scorer()
        judge = ShownJudge(self.materials.log, held_out, self.options.use_graded_ratings, are_randomised=False)
        judge.logged = self.judge.logged
        return judge.scorer(self._studied_by(judge))

    def _start(self) -> None:
        log, options = self.materials.log, self.options
        self._keep_simple_signals()
        if options.use_implicit_factors:
            self.keep("communities", lambda workshop: workshop.communities)
        if options.use_logged_ratings:
            self.judge.logged = LoggedRatings(log.n_items, Scale.of(log), self.workshop.graded)
        self._correct_by(self.materials.item_features)

    def _add_neighbours(self) -> None:
        if self.options.use_item_links:
            self.offer("shared users", Workshop.shared_users)
        if self.options.use_item_links and self.is_small:
            self.offer("liked links", partial(Workshop.links, liked_only=True))
        if self.options.use_implicit_factors and self.is_small:
            self.offer("shown factors", partial(Workshop.factors, liked_only=False))

    def _add_exposure(self) -> None:
        self.offer("exposure", lambda workshop: workshop.exposure)
        self._correct_by(np.hstack([self.materials.item_features, as_descriptors(self.workshop.exposure.vectors)]))

    def _correct_by(self, known: np.ndarray) -> None:
        """From now on, correct each item by what is ``known`` of it, and by what the log says."""
        if self.options.use_item_correction and self.are_randomised and not self.judge.is_thin:
            communities = self.workshop.communities if self.options.use_implicit_factors else None
            descriptors = np.hstack([known, log_descriptors(self.materials.log, communities)])
            self.judge.corrector = Corrector(self.judge.log, descriptors, communities)

    def _search_ratings(self) -> None:
        fits = self._ridge.next_round()
        recipe = partial(Workshop.ratings, all_settings=[fit.settings for fit in fits], confounded=self._is_confounded)
        self.keep("ratings", recipe, RatingFits(self.workshop.sides(self._is_confounded), fits))
        self._rounds_left -= 1
        if self._rounds_left > 0 and self._ratings_matter():
            self.steps.append(self._search_ratings)

    def _ratings_matter(self) -> bool:
        others = [study for name, study in self.studies.items() if name != "ratings"]
        gain = self.judge.evidence([*self.studies.values()]) - self.judge.evidence(others)
        return gain > _NOTABLE_GAIN * self.judge.n_rows

    def _evidence_with(self, fit: RidgeFit) -> float:
        study = self.judge.study("ratings", RatingFits(self.workshop.sides(self._is_confounded), [fit]))
        return self.judge.evidence([*(self.studies | {"ratings": study}).values()])
