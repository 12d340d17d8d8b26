"""The one value that every model is built from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from recbole_lcdr.data.rows import Catalog, Rows
from recbole_lcdr.nn.autoencoders import Users
from recbole_lcdr.nn.sparse import Bags
from recbole_lcdr.protocols.split import Protocol
from recbole_lcdr.settings.training import GradientSettings, MethodSettings, NegativeSampling


@dataclass
class Batch:
    """Training rows on the model's device.

    Attributes:
        rows: Their positions among the epoch's rows before shuffling: the log's, and then any sampled dislikes.
    """

    users: Tensor
    items: Tensor
    labels: Tensor
    rows: Tensor

    @classmethod
    def numbered(cls, users: Tensor, items: Tensor, labels: Tensor) -> Self:
        """All the rows of an epoch."""
        return cls(users, items, labels, torch.arange(len(users), device=users.device))

    def __len__(self) -> int:
        return len(self.users)

    def take(self, index: Tensor) -> "Batch":
        """Some of an epoch's rows."""
        users, items, labels = (column.index_select(0, index) for column in (self.users, self.items, self.labels))
        return Batch(users, items, labels, index)


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Some rows of a data set, with all that is known of its users and items.

    Attributes:
        name: The data set's.
        method: The model's settings, which say whether dislikes are sampled.
    """

    name: str
    rows: Rows
    catalog: Catalog
    protocol: Protocol
    device: torch.device
    method: MethodSettings

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def user_num(self) -> int:
        """The number of users, with the padding row."""
        return len(self.catalog.user_ids) + 1

    @property
    def item_num(self) -> int:
        """The number of items, with the padding row."""
        return len(self.catalog.item_ids) + 1

    @property
    def density(self) -> float:
        """Rows per user-item pair."""
        return len(self) / (self.user_num - 1) / (self.item_num - 1)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of these rows and the features."""
        return self.catalog.digest_with(self.rows)

    @cached_property
    def likes_only(self) -> bool:
        """Whether no row is a dislike."""
        return bool(self.rows.labels.all())

    @cached_property
    def batch(self) -> Batch:
        """All rows, on the device."""
        columns = (self.rows.users, self.rows.items, self.rows.labels)
        return Batch.numbered(*(as_tensor(column).to(self.device) for column in columns))

    @property
    def sampling(self) -> NegativeSampling | None:
        """How unseen items join the rows as dislikes, drawn anew in every epoch; None if they do not."""
        asked = self.method.train_neg_sample_args if isinstance(self.method, GradientSettings) else "auto"
        if isinstance(asked, NegativeSampling):
            return asked
        is_needed = self.likes_only or (asked == "auto" and self.protocol.ranks_unseen)
        return NegativeSampling() if is_needed else None

    @property
    def negatives_per_row(self) -> int:
        """How many dislikes are sampled for each row."""
        return self.sampling.sample_num if self.sampling else 0

    @property
    def rows_per_epoch(self) -> int:
        """The rows and their sampled dislikes."""
        return len(self) * (1 + self.negatives_per_row)

    def with_rows(self, rows: Rows) -> Self:
        """Other rows of the same data set."""
        return replace(self, rows=rows)

    def positives(self) -> Self:
        """What RecBole's own models expect to be given: the likes, each pair once unless the protocol is RecBole's."""
        liked = self.rows[self.rows.labels > 0]
        if self.protocol.kind == "recbole":
            return self.with_rows(liked)
        return self.with_rows(liked[np.unique(liked.pairs(), return_index=True)[1]])

    def exposure(self, liked_only: bool) -> Users:
        """Every user's exposure and proxies, without the padding user and item."""
        rows = self.batch
        kept: Any = rows.labels > 0 if liked_only else slice(None)
        bags = Bags.from_pairs(rows.users[kept] - 1, rows.items[kept] - 1, self.user_num - 1, self.item_num - 1)
        return Users(bags, torch.tensor(self.catalog.user_features.codes[1:], device=self.device))


def as_tensor(column: np.ndarray) -> Tensor:
    """Arrays from Ray's object store are read-only, which torch cannot express; only those are copied."""
    return torch.from_numpy(np.require(column, requirements="W"))
