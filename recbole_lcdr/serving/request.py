"""From a request's ids and files to the items, the users and the rules that they stand for."""

import logging
from collections.abc import Mapping
from functools import cache, reduce
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recbole_lcdr.data.inputs import as_ids, read_candidates, read_features, read_history
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.scoring import Histories, pair_matrix
from recbole_lcdr.serving.audience import Audience, personalised, saved_audience
from recbole_lcdr.serving.ids import GivenIds, Ids
from recbole_lcdr.serving.ranking import Ranking
from recbole_lcdr.serving.saved import SavedModel, lacks
from recbole_lcdr.serving.seen import Mark, with_mark
from recbole_lcdr.serving.shelf import FeatureFit, Shelf
from recbole_lcdr.settings.commands import COMMANDS, command_defaults
from recbole_lcdr.settings.keys import refuse_unknown
from recbole_lcdr.settings.serving import RecommendOptions, SimilarOptions

_defaults = cache(command_defaults)
logger = logging.getLogger(__name__)


def checked_options(command: Literal["recommend", "similar"], arguments: Mapping[str, object]) -> Any:
    """The command's options: ``arguments``, checked, and the defaults for the rest."""
    defaults = _defaults(command)
    refuse_unknown(arguments, defaults, command, command)
    return COMMANDS[command].options.checked({**defaults, **arguments})


def read_shelf(model: SavedModel, feature_fit: FeatureFit, options: RecommendOptions | SimilarOptions) -> Shelf:
    """The trained items, and those of ``options.items`` that are new."""
    shelf, encoder = Shelf(model.item_ids, model.items), model.facts.item_features
    if options.items is None:
        return shelf
    if encoder is None:
        raise lacks("the items' features")
    if not encoder.features:
        raise ConfigError(
            "the model was trained without item features, so it cannot place new items. "
            "Convert the data again with --items, and retrain."
        )
    table = read_features(options.items, "item", encoder.features, options, model.known)
    table = table[model.item_ids.rows(table.index.tolist()) < 0]
    if not len(table):
        return shelf
    features = feature_fit.components.project(encoder.encode(table))
    return shelf.with_new_items(table.index.tolist(), features, feature_fit.weights)


class Request:
    """The tables of one request, each read once."""

    def __init__(self, model: SavedModel, shelf: Shelf, options: RecommendOptions) -> None:
        self.model, self.shelf, self.options = model, shelf, options
        self.history = self.user_features = self.shared_candidates = self.own_candidates = None
        facts = model.facts
        if options.history is not None:
            scale = facts.scale
            self.history = read_history(options.history, options, model.known, scale)
        if options.users is not None:
            self.user_features = read_features(
                options.users, "user", facts.user_features.features, options, model.known
            )
        if options.candidates is not None:
            table = read_candidates(options.candidates, options, model.known)
            if "user_id" in table:
                self.own_candidates = table
            else:
                self.shared_candidates = table["item_id"].tolist()

    def ranking(self) -> Ranking:
        """The request's users, with its rules for their lists."""
        audience, allowed = self.audience(self._user_ids()), self._allowed()
        candidates = self._candidate_pairs(audience.ids, allowed)
        return Ranking(audience, self.shelf, self.options.k, self._hidden(audience.seen), allowed, candidates)

    def audience(self, ids: Ids) -> Audience:
        """These users, with all that the model and the request know of them."""
        audience = saved_audience(self.model, ids, len(self.shelf.ids))
        if self.history is None and self.user_features is None:
            return audience
        encoder = self.model.facts.user_features
        proxies, has_features = np.zeros((len(ids), len(encoder.slot_features)), np.int64), np.zeros(len(ids), bool)
        if self.user_features is not None:
            users = ids.rows(self.user_features.index.tolist())
            is_wanted = users >= 0
            proxies[users[is_wanted]] = encoder.encode(self.user_features[is_wanted])
            has_features[users[is_wanted]] = True
        return personalised(self.model, audience, self._histories(ids, proxies), has_features)

    def _user_ids(self) -> Ids:
        if self.options.user_ids is not None:
            return Ids.distinct(spelt_as(self.model.user_ids, self.options.user_ids))
        if self.own_candidates is not None:
            return Ids.distinct(self.own_candidates["user_id"].unique())
        if self.history is None and self.user_features is None:
            return self.model.user_ids
        with_rows = [] if self.history is None else self.history["user_id"].unique()
        return Ids.distinct([*with_rows, *([] if self.user_features is None else self.user_features.index)])

    def _histories(self, ids: Ids, proxies: np.ndarray) -> Histories:
        table = pd.DataFrame(columns=["user_id", "item_id", "rating"]) if self.history is None else self.history
        users, items = ids.rows_of_column(table["user_id"]), self.shelf.ids.rows_of_column(table["item_id"])
        if n_strangers := int(((users >= 0) & (items < 0)).sum()):
            logger.warning("%d history rows are ignored: their items are not in the model.", n_strangers)
        ratings = table["rating"].to_numpy(np.float64)
        labels = (ratings >= self.model.facts.positive_threshold).astype(np.float32)
        times = table["time"].to_numpy(np.float64) if "time" in table else None
        rows = Histories(len(ids), users, items, labels, ratings.astype(np.float32), proxies, times)
        return rows.of_rows((users >= 0) & (items >= 0))

    def _hidden(self, seen: csr_array) -> csr_array:
        if self.options.exclude_seen != "liked":
            return seen if self.options.exclude_seen else csr_array(seen.shape, dtype=np.uint8)
        if self.model.log is None:
            raise lacks("which items each user liked")
        return with_mark(seen, Mark.LIKED)

    def _allowed(self) -> np.ndarray | None:
        """The items that every rule for all users allows."""
        rules = [] if self.options.item_ids is None else [spelt_as(self.shelf.ids, self.options.item_ids)]
        if self.shared_candidates is not None:
            rules.append(self.shared_candidates)
        if not rules:
            return None
        allowed = reduce(np.intersect1d, [item_rows(self.shelf, ids) for ids in rules])
        return np.unique(allowed[allowed >= 0])

    def _candidate_pairs(self, ids: Ids, allowed: np.ndarray | None) -> csr_array | None:
        if self.own_candidates is None:
            return None
        codes, distinct = pd.factorize(self.own_candidates["item_id"])
        users = ids.rows_of_column(self.own_candidates["user_id"])
        items = item_rows(self.shelf, distinct.tolist())[codes]
        kept = (users >= 0) & (items >= 0 if allowed is None else np.isin(items, allowed))
        return pair_matrix(users[kept], items[kept], (len(ids), len(self.shelf.ids)))


def spelt_as(known: Ids, given: GivenIds) -> list[str]:
    """One id or many as text, spelt as ``known`` spells them."""
    values = [given] if isinstance(given, str) else given
    if isinstance(values, list) and all(isinstance(value, str) and value in known.numbers for value in values):
        return values  # The usual request, which cannot afford a pass through pandas.
    return as_ids(values, known.searchable).tolist()


def item_rows(shelf: Shelf, ids: list[str], fate: str = "are left out") -> np.ndarray:
    """Each item's row number. Unknown ones give -1, and a warning that says their ``fate``."""
    rows = shelf.ids.rows(ids)
    if len(unknown := np.flatnonzero(rows < 0)):
        logger.warning(
            "%d items are not in the model (first: %r), and %s. Give their features in --items, or retrain.",
            *(len(unknown), ids[unknown[0]], fate),
        )
    return rows
