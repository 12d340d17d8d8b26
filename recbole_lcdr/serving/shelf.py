"""The items of one request: those that the model was trained on, then new ones that are known by their features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.scoring import ItemProfiles, UserProfiles
from recbole_lcdr.serving.ids import Ids
from recbole_lcdr.serving.lines import Lines, Text
from recbole_lcdr.serving.saved import SavedModel

_FEATURE_WIDTH = 128
_PENALTY = 5.0  # A feature's value needs about this many items for half of its weight.
_ITEM_SOURCES = pd.Index(["trained", "features"], dtype=str)


class FeatureFit:
    """Each user's scores of the trained items, regressed on those items' features.

    The regression is linear in the scores, so it is done once, on the items' profiles, for all users.
    """

    def __init__(self, model: SavedModel) -> None:
        self._model = model

    @cached_property
    def components(self) -> PrincipalFeatures:
        encoder = self._model.facts.item_features
        return PrincipalFeatures.fit(self._model.item_codes, encoder.n_codes if encoder else 1, _FEATURE_WIDTH)

    @cached_property
    def trained(self) -> np.ndarray:
        """[trained items, components]."""
        return self.components.project(self._model.item_codes)

    @cached_property
    def weights(self) -> ItemProfiles:
        """A profile for the constant and for each component. A new item's profile is a weighted sum of them."""
        inputs, items = _with_constant(self.trained), self._model.items
        penalties = np.diag(np.r_[0, np.full(self.trained.shape[1], _PENALTY)])
        solver = inputs @ np.linalg.inv(inputs.T @ inputs + penalties).astype(np.float32)
        return ItemProfiles(solver.T @ items.vectors, None if items.links is None else items.links @ solver)


@dataclass(frozen=True)
class Shelf:
    """Items that can be ranked.

    Attributes:
        new_features: [new items, components] of the last items, which the model was not trained on.
        new_links: [sources, 1 + components]. New items have dense links, which are cheaper on the users' side.
    """

    ids: Ids
    profiles: ItemProfiles
    new_features: np.ndarray | None = None
    new_links: np.ndarray | None = None

    def with_new_items(self, ids: list[str], features: np.ndarray, weights: ItemProfiles) -> "Shelf":
        """This shelf, followed by new items with the given principal ``features``."""
        inputs, links = _with_constant(features), self.profiles.links
        vectors = np.vstack([self.profiles.vectors, inputs @ weights.vectors])
        if links is not None:
            vectors = np.hstack([vectors, np.pad(inputs, ((len(self.ids), 0), (0, 0)))])
            links = widened(links, len(vectors))
        return Shelf(Ids(self.ids.texts + ids), ItemProfiles(vectors, links), features, weights.links)

    def fitted_to(self, users: UserProfiles) -> UserProfiles:
        """The users' profiles, with the columns that this shelf's profiles have gained."""
        if self.new_links is None or users.sources is None:
            return users
        return UserProfiles(np.hstack([users.vectors, users.sources @ self.new_links]), users.sources)

    def source_column(self, name: str, items: np.ndarray) -> Lines:
        """A column that says which of ``items`` are new, if the shelf has any that are."""
        if self.new_features is None:
            return {}
        return {name: Text(_ITEM_SOURCES, (items >= len(self.ids) - len(self.new_features)).astype(np.int64))}


def widened(matrix: csr_array, n_columns: int) -> csr_array:
    """The matrix with empty columns at its end."""
    if matrix.shape[1] == n_columns:
        return matrix
    return csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], n_columns))


def _with_constant(features: np.ndarray) -> np.ndarray:
    return np.pad(features, ((0, 0), (1, 0)), constant_values=1)
