"""RecBole's ``Dataset``, filled from a ``Split``."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from recbole.data.dataset import Dataset as RecBoleDataset
from recbole.data.interaction import Interaction
from recbole.utils import FeatureSource, FeatureType
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.data.split import Rows, Split
from recbole_lcdr.data.store import load_split
from recbole_lcdr.nn.autoencoders import Users
from recbole_lcdr.nn.sparse import Bags

ROW_FIELD = "row"


@dataclass
class Batch:
    """Training rows on the model's device. ``rows`` are their positions in the epoch's rows before shuffling."""

    users: Tensor
    items: Tensor
    labels: Tensor
    rows: Tensor

    def __len__(self) -> int:
        return len(self.users)

    def take(self, index: Tensor) -> "Batch":
        users, items, labels = (column.index_select(0, index) for column in (self.users, self.items, self.labels))
        return Batch(users, items, labels, index)


class Dataset(RecBoleDataset):
    """A data set under the paper's protocol. Its own rows are the training rows; ``build`` gives all three parts."""

    def __init__(self, config: Config, split: Split | None = None) -> None:
        split = split or load_split(config.settings)
        self._split: Split | None = split.with_shuffled_proxies(config["seed"]) if config["shuffle_proxies"] else split
        super().__init__(config)

    def _from_scratch(self) -> None:
        assert self._split is not None
        self._get_preset()
        self._get_field_from_config()
        self.catalog, self.evaluation = self._split.catalog, self._split.evaluation
        self.digest = self._split.training_digest
        self.user_feat = self.item_feat = None
        self.feat_name_list = ["inter_feat"]
        for field, ids, source in (
            (self.uid_field, self.catalog.user_ids, FeatureSource.USER_ID),
            (self.iid_field, self.catalog.item_ids, FeatureSource.ITEM_ID),
        ):
            self.set_field_property(field, FeatureType.TOKEN, source, 1)
            self.field2id_token[field] = tokens = np.concatenate([["[PAD]"], ids.to_numpy(dtype=object)])
            self.field2token_id[field] = dict(zip(tokens, range(len(tokens)), strict=True))
        for field in (self.label_field, self.config["RATING_FIELD"]):
            self.set_field_property(field, FeatureType.FLOAT, FeatureSource.INTERACTION, 1)
        self._set_rows(self._split.train)

    def build(self) -> list[Self]:
        """Training, validation and test sets. None of them can reach the others' rows."""
        if self._split is None:
            raise ValueError("this is already one part of a data set")
        return [self.with_rows(rows) for rows in (self._split.train, self._split.valid, self._split.test)]

    def with_rows(self, rows: Rows) -> Self:
        part = copy.copy(self)
        part._split = None
        part._set_rows(rows)
        return part

    def positives(self) -> Self:
        """Each liked pair once: what RecBole's own models expect to be given."""
        liked = self.rows[self.rows.labels > 0]
        return self.with_rows(liked[np.unique(liked.pairs(), return_index=True)[1]])

    @cached_property
    def batch(self) -> Batch:
        """All rows, on the device."""
        columns = (self.uid_field, self.iid_field, self.label_field, ROW_FIELD)
        return Batch(*(self.inter_feat[column].to(self.config["device"]) for column in columns))

    @cached_property
    def likes_only(self) -> bool:
        return bool(self.rows.labels.all())

    @property
    def negatives_per_row(self) -> int:
        """How many unseen items join each row as dislikes, drawn anew in every epoch."""
        sampling = self.config["train_neg_sample_args"]
        return sampling.get("sample_num", 1) if sampling else int(self.likes_only)

    @property
    def rows_per_epoch(self) -> int:
        return len(self) * (1 + self.negatives_per_row)

    @property
    def density(self) -> float:
        return len(self) / (self.user_num - 1) / (self.item_num - 1)

    def exposure(self, liked_only: bool) -> Users:
        """Every user's exposure and proxies, without the padding user and item."""
        rows, device = self.batch, self.config["device"]
        kept: Any = rows.labels > 0 if liked_only else slice(None)
        bags = Bags.from_pairs(rows.users[kept] - 1, rows.items[kept] - 1, self.user_num - 1, self.item_num - 1)
        return Users(bags, torch.tensor(self.catalog.user_features.codes[1:], device=device))

    def _set_rows(self, rows: Rows) -> None:
        self.rows = rows
        columns = {
            self.uid_field: rows.users,
            self.iid_field: rows.items,
            self.config["RATING_FIELD"]: rows.ratings,
            self.label_field: rows.labels,
            ROW_FIELD: np.arange(len(rows)),
        }
        # Arrays from Ray's object store are read-only, which torch cannot express; only those are copied.
        self.inter_feat = Interaction(
            {k: torch.from_numpy(np.require(v, requirements="W")) for k, v in columns.items()}
        )
        for cached in ("batch", "likes_only"):
            self.__dict__.pop(cached, None)
