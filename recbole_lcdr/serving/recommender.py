"""A saved model's public face."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias, Unpack

import numpy as np
import pandas as pd

from recbole_lcdr.arguments import FileArguments
from recbole_lcdr.data.scales import Scale
from recbole_lcdr.errors import ConfigError, DataError, SavedModelError
from recbole_lcdr.scoring import pair_scores
from recbole_lcdr.serving.ids import GivenIds, Ids
from recbole_lcdr.serving.lines import Lines, Text, as_frame
from recbole_lcdr.serving.request import Request, checked_options, item_rows, read_shelf, spelt_as
from recbole_lcdr.serving.saved import SavedModel, lacks
from recbole_lcdr.serving.seen import Mark, with_mark
from recbole_lcdr.serving.shelf import FeatureFit
from recbole_lcdr.serving.similarity import Similarity
from recbole_lcdr.serving.store import model_folder, read_model, reporting_damage, write_model

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str] | list[str | os.PathLike[str]]
_LINES_PER_CHUNK = 2**18
_MOST_SIMILAR_LINES = 5 * 10**7


class Recommender:
    """A trained model that needs neither torch, RecBole nor its training data. Get one from ``load`` or ``train``.

    No request changes it, so threads can share one. A table is a file or a DataFrame, read as ``convert`` reads it.

    Attributes:
        name: The method's name, such as ``LCDR``.
        scale: The training log's ratings, and the lowest that is a like.
        columns: What the training files called the user, the item and the rating.
    """

    def __init__(self, model: SavedModel) -> None:
        self._model, self._feature_fit = model, FeatureFit(model)
        self.name: str = model.facts.model
        self.scale: Scale = model.facts.scale
        self.columns: Mapping[str, str] = model.facts.columns

    @property
    def user_ids(self) -> pd.Index:
        """The users whom the model was trained on."""
        return self._model.user_ids.searchable

    @property
    def item_ids(self) -> pd.Index:
        """The items that the model was trained on."""
        return self._model.item_ids.searchable

    def recommend(
        self,
        user_ids: GivenIds | None = None,
        k: int = 10,
        history: Table | None = None,
        users: Table | None = None,
        *,
        item_ids: GivenIds | None = None,
        candidates: Table | None = None,
        exclude_seen: bool | Literal["liked"] = True,
        items: Table | None = None,
        **file_options: Unpack[FileArguments],
    ) -> pd.DataFrame:
        """Each user's best items.

        Args:
            user_ids: One id or many. By default, the users who have their own ``candidates``; else those in
                ``history`` and ``users``; else every trained user.
            k: The length of a list. It is shorter if fewer items are left.
            history: Log rows that the model was not trained on, of new users or of trained ones.
            users: Features of new users.
            item_ids: Recommend only these items. Unknown ones are left out, with a warning.
            candidates: The same as a table of ``item_id``, with ``user_id`` if each user has their own.
            exclude_seen: Hide every item that the user has been shown; only those they ``"liked"``; or none.
            items: Features of items that the model was not trained on, which can then be recommended.
            **file_options: How to read the tables, such as ``user_column`` and ``encoding``.

        Returns:
            The columns ``user_id, rank, item_id, score, source``, and ``item_source`` if ``items`` has a new item.
        """
        rules = {"item_ids": item_ids, "candidates": candidates, "exclude_seen": exclude_seen, "items": items}
        request = self._request(user_ids=user_ids, k=k, history=history, users=users, **rules, **file_options)
        return as_frame(request.ranking().lines())

    def stream(
        self,
        user_ids: GivenIds | None = None,
        k: int = 10,
        history: Table | None = None,
        users: Table | None = None,
        *,
        item_ids: GivenIds | None = None,
        candidates: Table | None = None,
        exclude_seen: bool | Literal["liked"] = True,
        items: Table | None = None,
        **file_options: Unpack[FileArguments],
    ) -> Iterator[pd.DataFrame]:
        """``recommend`` in chunks of bounded size, with the text columns as categories. There is at least one."""
        rules = {"item_ids": item_ids, "candidates": candidates, "exclude_seen": exclude_seen, "items": items}
        request = self._request(user_ids=user_ids, k=k, history=history, users=users, **rules, **file_options)
        ranking = request.ranking()
        size = max(1, _LINES_PER_CHUNK // min(ranking.k, len(ranking.shelf.ids)))
        for start in range(0, max(1, len(ranking.audience.ids)), size):
            yield as_frame(ranking.lines(slice(start, start + size)), categories=True)

    def score(
        self,
        user_ids: GivenIds,
        item_ids: GivenIds,
        history: Table | None = None,
        users: Table | None = None,
        *,
        items: Table | None = None,
        **file_options: Unpack[FileArguments],
    ) -> np.ndarray:
        """The score of each (user, item) pair. Scores order one user's items; they are not probabilities.

        Args:
            user_ids: A user for each item, or one user for all.
            item_ids: An item for each user, or one item for all. An unknown item scores −inf, with a warning.
            history: As for ``recommend``.
            users: As for ``recommend``.
            items: As for ``recommend``.
            **file_options: As for ``recommend``.
        """
        request = self._request(history=history, users=users, items=items, **file_options)
        shelf, user_texts = request.shelf, spelt_as(self._model.user_ids, user_ids)
        audience = request.audience(Ids.distinct(user_texts))
        items_asked = item_rows(shelf, spelt_as(shelf.ids, item_ids), fate="score -inf")
        user_rows, rows = _paired(audience.ids.rows(user_texts), items_asked)
        scores = pair_scores(shelf.fitted_to(audience.profiles), shelf.profiles, user_rows, rows)
        scores[rows < 0] = -np.inf
        return scores

    def similar(
        self,
        item_ids: GivenIds | None = None,
        k: int = 10,
        *,
        items: Table | None = None,
        **file_options: Unpack[FileArguments],
    ) -> pd.DataFrame:
        """The items most like each item: those that the same users have and like, and that share its features.

        Args:
            item_ids: One id or many; by default, every item. Unknown ones are left out, with a warning.
            k: The length of a list.
            items: Features of items that the model was not trained on, which are compared by those alone.
            **file_options: As for ``recommend``.

        Returns:
            The columns ``item_id, rank, similar_id, score``, and ``similar_source`` if ``items`` has a new item.
        """
        options = checked_options("similar", {"k": k, "items": items, **file_options})
        shelf = read_shelf(self._model, self._feature_fit, options)
        wanted = shelf.ids if item_ids is None else Ids.distinct(spelt_as(shelf.ids, item_ids))
        rows = item_rows(shelf, wanted.texts)
        rows = rows[rows >= 0]
        if (n_lines := len(rows) * min(options.k, len(shelf.ids))) > _MOST_SIMILAR_LINES:
            raise ConfigError(f"that would be {n_lines:,} lines, and the limit is {_MOST_SIMILAR_LINES:,}. Lower k.")
        features = np.vstack([self._feature_fit.trained, *([] if shelf.new_features is None else [shelf.new_features])])
        best = self._similarity.most_like(rows, features, options.k)
        owners, places = np.nonzero(is_item := best.scores > -np.inf)
        lines: Lines = {
            "item_id": Text(shelf.ids.index, rows[owners]),
            "rank": places + 1,
            "similar_id": Text(shelf.ids.index, best.items[is_item]),
            "score": best.scores[is_item],
        }
        return as_frame(lines | shelf.source_column("similar_source", best.items[is_item]))

    def recommend_for_evaluation(self, user_ids: GivenIds | None = None, k: int = 10) -> pd.DataFrame:
        """``recommend``, hiding only the pairs that the model learnt from, so that test rows can judge the lists."""
        request = self._request(user_ids=user_ids, k=k)
        ranking = request.ranking()
        return as_frame(replace(ranking, hidden=with_mark(ranking.hidden, Mark.LEARNT)).lines())

    def learnt_from(self, user_ids: GivenIds, item_ids: GivenIds) -> np.ndarray:
        """Whether the model was trained or validated on each (user, item) pair. An unknown id gives False."""
        model = self._model
        users = model.user_ids.rows(spelt_as(model.user_ids, user_ids))
        users, items = _paired(users, model.item_ids.rows(spelt_as(model.item_ids, item_ids)))
        learnt = with_mark(model.seen, Mark.LEARNT).tocoo()
        n_items = len(model.items)
        return (items >= 0) & np.isin(users * n_items + items, learnt.row.astype(np.int64) * n_items + learnt.col)

    @property
    def knows_validation_rows(self) -> bool:
        """Whether ``learnt_from`` includes the validation rows, which release 0.1.0 did not save."""
        return self._model.log is not None

    def user_vectors(self) -> pd.DataFrame:
        """A row for each trained user. Its product with a row of ``item_vectors`` is the score of an unseen pair.

        LCDRPlus and EASE add an item-to-item term to that product, which no pair of vectors can hold.
        """
        return pd.DataFrame(self._model.users.vectors[:-1], self.user_ids.rename("user_id"), copy=True)

    def item_vectors(self) -> pd.DataFrame:
        """A row for each trained item; see ``user_vectors``."""
        return pd.DataFrame(self._model.items.vectors, self.item_ids.rename("item_id"), copy=True)

    def confounders(self) -> pd.DataFrame:
        """Each trained user's confounder, the mean of phase one's posterior, indexed by ``user_id``."""
        if self._model.log is None:
            raise lacks("the confounders")
        if self._model.confounders is None:
            raise SavedModelError(f"this {self.name} model learnt no confounder. Train one that does, such as LCDR.")
        return pd.DataFrame(self._model.confounders, self.user_ids.rename("user_id"), copy=True)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, so that ``load(folder)`` gives it. A model that is there already is replaced."""
        write_model(model_folder(Path(folder)), self._model.facts, self._model.arrays())

    @cached_property
    def _similarity(self) -> Similarity:
        return Similarity(self._model.seen)

    def _request(self, **arguments: object) -> Request:
        options = checked_options("recommend", arguments)
        return Request(self._model, read_shelf(self._model, self._feature_fit, options), options)


def load(model_dir: str | os.PathLike[str]) -> Recommender:
    """Open a saved model. It is read into memory, and runs on the CPU.

    Args:
        model_dir: A run's folder, the ``model/`` folder in it, or one that ``Recommender.save`` wrote.
    """
    folder = model_folder(Path(model_dir))
    facts, arrays = read_model(folder)
    with reporting_damage(folder):
        return Recommender(SavedModel.from_arrays(facts, arrays))


def _paired(users: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(users) != len(items) and 1 not in (len(users), len(items)):
        raise DataError(f"give as many users as items, or one of either, not {len(users)} and {len(items)}.")
    users, items = np.broadcast_arrays(users, items)
    return users, items
