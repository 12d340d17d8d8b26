"""The steps of the search when validation rows are ranked among themselves."""

from dataclasses import replace
from functools import partial

import numpy as np

from recbole_lcdr.scoring import Histories
from recbole_lcdr.signals.correction import Corrector, as_descriptors, log_descriptors
from recbole_lcdr.signals.ratings import RatingFits, RidgeFit, Scale
from recbole_lcdr.signals.ridge_search import RidgeSearch
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.signals.search import Search
from recbole_lcdr.signals.shown_judge import ShownJudge
from recbole_lcdr.signals.simple import LoggedRatings
from recbole_lcdr.signals.workshop import Effort, Materials, Options, Workshop

# What the ridge fit must add to the log-likelihood of a validation row: to be searched further, and to be worth its
# width in every request, where there are rows enough to tell.
_NOTABLE_GAIN, _LEAST_GAIN, _AMPLE_ROWS = 0.002, 0.0005, 50_000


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
        judge = ShownJudge(materials.log, rows, options.use_graded_ratings, are_randomised)
        super().__init__(materials, options, judge)
        self.are_randomised, self._is_confounded = are_randomised, materials.phase_one is not None
        self._ridge = RidgeSearch(self.workshop, self._is_confounded, self._evidence_with, not judge.is_thin, seed)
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
        ratings = RatingFits(self.workshop.sides(self._is_confounded), fits)
        self.keep("ratings", recipe, ratings)
        if self.judge.logged is not None:
            self.judge.logged = replace(self.judge.logged, ratings=ratings)
        self._rounds_left -= 1
        others = [study for name, study in self.studies.items() if name != "ratings"]
        gain = self.judge.evidence([*self.studies.values()]) - self.judge.evidence(others)
        if self._rounds_left > 0 and gain > _NOTABLE_GAIN * self.judge.n_rows:
            self.steps.append(self._search_ratings)
        elif others and self.judge.n_rows >= _AMPLE_ROWS and gain < _LEAST_GAIN * self.judge.n_rows:
            del self.studies["ratings"], self.recipes["ratings"]

    def _evidence_with(self, fit: RidgeFit) -> float:
        study = self.judge.study("ratings", RatingFits(self.workshop.sides(self._is_confounded), [fit]))
        return self.judge.evidence([*(self.studies | {"ratings": study}).values()])
