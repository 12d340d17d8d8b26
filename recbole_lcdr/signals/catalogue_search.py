"""The steps of the search when lists come from the whole catalogue."""

from functools import partial

from recbole_lcdr.scoring import Histories
from recbole_lcdr.signals.catalogue_judge import CatalogueJudge
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.signals.search import Search
from recbole_lcdr.signals.workshop import Effort, Materials, Options, Workshop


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
        if options.use_implicit_factors:
            steps.append(self._add_factors)
        if not log.likes_only:
            steps.append(self._add_dislikes)
        if self.is_small:
            steps.append(self._tune)
        if self.is_small and materials.phase_one is not None:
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
