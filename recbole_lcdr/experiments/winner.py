"""The one place where a search's winner is chosen."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TypeVar

Candidate = TypeVar("Candidate")


def pick_winner(scores: Mapping[Candidate, Sequence[float]], bigger_is_better: bool) -> Candidate:
    """The candidate with the best mean validation score. Of equals, the first wins.

    Args:
        scores: Each candidate's validation score under each seed. Candidates that failed are left out.
        bigger_is_better: The direction of the measure.
    """
    best_of = max if bigger_is_better else min
    return best_of(scores, key=lambda candidate: fmean(scores[candidate]))
