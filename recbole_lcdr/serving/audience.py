"""The users of one request, each with a profile made from the most that is known of them."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recbole_lcdr.scoring import Histories, UserProfiles, stacked, take_rows
from recbole_lcdr.serving.fold_in import FoldIn
from recbole_lcdr.serving.ids import Ids
from recbole_lcdr.serving.log import Log, continued
from recbole_lcdr.serving.saved import SavedModel
from recbole_lcdr.serving.seen import with_rows
from recbole_lcdr.serving.shelf import widened


class Source(IntEnum):
    """What a user's list was made from."""

    TRAINED = 0
    HISTORY = 1
    FEATURES = 2
    POPULAR = 3


SOURCE_NAMES = pd.Index([source.name.lower() for source in Source], dtype=str)


@dataclass(frozen=True)
class Audience:
    """Users to rank for.

    Attributes:
        sources: Each user's ``Source``.
        seen: [users, items of the shelf] marks.
    """

    ids: Ids
    profiles: UserProfiles
    sources: np.ndarray
    seen: csr_array


def saved_audience(model: SavedModel, ids: Ids, n_items: int) -> Audience:
    """The users as the model knows them. One whom it does not know gets the unknown user's profile."""
    n_trained = len(model.user_ids)
    if ids is model.user_ids:
        rows, sources = slice(n_trained), np.full(n_trained, Source.TRAINED.value)
        return Audience(ids, model.users.take(rows), sources, widened(model.seen[rows], n_items))
    numbers = model.user_ids.rows(ids.texts, missing=n_trained)
    sources = np.where(numbers < n_trained, Source.TRAINED.value, Source.POPULAR.value)
    return Audience(ids, model.users.take(numbers), sources, widened(take_rows(model.seen, numbers), n_items))


def personalised(model: SavedModel, audience: Audience, given: Histories, has_features: np.ndarray) -> Audience:
    """The audience, after the rows and features that came with the request.

    Args:
        model: The model.
        audience: The users as the model knows them.
        given: The same users' rows and features. Rows of new items count as seen, but say nothing of taste.
        has_features: Which users' features were given.
    """
    seen = with_rows(audience.seen, given.users, given.items, given.labels)
    given = given.of_rows(given.items < len(model.items))
    has_rows = np.bincount(given.users, minlength=given.n_users) > 0
    is_trained, profiles, sources = audience.sources == Source.TRAINED, audience.profiles, audience.sources.copy()
    sources[~is_trained & has_features & model.facts.uses_user_features] = Source.FEATURES
    sources[~is_trained & has_rows] = Source.HISTORY
    if len(new := np.flatnonzero(np.isin(sources, [Source.HISTORY, Source.FEATURES]))):
        profiles = _replaced(profiles, new, model.scorer.profiles(given.of_users(new)))
    if model.log is not None and len(returning := np.flatnonzero(is_trained & has_rows)):
        numbers = model.user_ids.rows(audience.ids.texts)[returning]
        profiles = _replaced(profiles, returning, _refreshed(model, model.log, numbers, given.of_users(returning)))
    return Audience(audience.ids, profiles, sources, seen)


def _refreshed(model: SavedModel, log: Log, users: np.ndarray, fresh: Histories) -> UserProfiles:
    """Trained users' profiles, after rows that the model was not trained on."""
    stored = log.histories(users)
    after = model.scorer.profiles(continued(stored, fresh))
    if not isinstance(model.scorer, FoldIn):
        return after
    # A fold-in only estimates a trained vector, so that vector is kept and moved as far as the estimate moves.
    return UserProfiles(model.users.vectors[users] + (after.vectors - model.scorer.profiles(stored).vectors))


def _replaced(profiles: UserProfiles, users: np.ndarray, others: UserProfiles) -> UserProfiles:
    """``profiles``, with ``others`` in the places of ``users``."""
    rows = np.arange(len(profiles))
    rows[users] = len(profiles) + np.arange(len(users))
    return stacked(profiles, others).take(rows)
