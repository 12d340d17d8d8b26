"""RecBole's ``Dataset``, filled from a ``Split``."""

import copy
from typing import Self

import numpy as np
from recbole.data.dataset import Dataset as RecBoleDataset
from recbole.data.interaction import Interaction
from recbole.utils import FeatureSource, FeatureType

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.training_data import Batch, TrainingData, as_tensor
from recbole_lcdr.data.rows import Catalog, Rows
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.protocols.split import Split, Task

ROW_FIELD = "row"


class Dataset(RecBoleDataset):
    """A data set under its protocol. Its own rows are the training rows; ``build`` gives all three parts.

    Args:
        config: Names the data set, which is converted first if need be.
        split: A split to use in place of loading one.

    Attributes:
        data: Its rows and features, as this project's models read them.
        task: What is to be ranked when its rows are evaluated.
    """

    def __init__(self, config: Config, split: Split | None = None) -> None:
        config = Config.of(config)
        settings = config.settings
        split = split or load_split(settings)
        if settings.run.shuffle_proxies:
            split = split.with_shuffled_proxies(settings.run.seed)
        self._split: Split | None = split
        self.data = TrainingData(split.name, split.train, split.catalog, split.protocol, config.device, settings.method)
        self.task = Task(split.train, split.protocol.candidates, hidden=split.train[:0])
        super().__init__(config)

    def _from_scratch(self) -> None:
        self._get_preset()
        self._get_field_from_config()
        self.user_feat = self.item_feat = None
        self.feat_name_list = ["inter_feat"]
        for field, ids, source in (
            (self.uid_field, self.catalog.user_ids, FeatureSource.USER_ID),
            (self.iid_field, self.catalog.item_ids, FeatureSource.ITEM_ID),
        ):
            self.set_field_property(field, FeatureType.TOKEN, source, 1)
            self.field2id_token[field] = tokens = np.concatenate([["[PAD]"], ids.to_numpy(dtype=object)])
            self.field2token_id[field] = dict(zip(tokens, range(len(tokens)), strict=True))
        self.inter_feat = self._interaction(self.rows)
        for field in set(self.inter_feat.columns) - {self.uid_field, self.iid_field, ROW_FIELD}:
            self.set_field_property(field, FeatureType.FLOAT, FeatureSource.INTERACTION, 1)

    @property
    def rows(self) -> Rows:
        """Its rows, in NumPy."""
        return self.data.rows

    @property
    def batch(self) -> Batch:
        """Its rows, on the device."""
        return self.data.batch

    @property
    def catalog(self) -> Catalog:
        """Its ids and features."""
        return self.data.catalog

    def build(self) -> list[Self]:
        """The training, validation and test sets. None of them can reach a later one's rows."""
        if self._split is None:
            raise ValueError("this is already one part of a data set")
        return [self._part(task) for task in (self.task, self._split.task("valid"), self._split.task("test"))]

    def with_rows(self, rows: Rows) -> Self:
        """The same part with other rows, such as one fold of its own."""
        return self._part(Task(rows, self.task.candidates, self.task.hidden))

    def positives(self) -> Self:
        """Its likes: what RecBole's own models expect to be given."""
        return self.with_rows(self.data.positives().rows)

    def copy(self, new_inter_feat: Interaction) -> Self:
        """RecBole's way to take some of the rows."""
        return self.with_rows(self.rows[new_inter_feat[ROW_FIELD].numpy()])

    def _part(self, task: Task) -> Self:
        part = copy.copy(self)
        part._split, part.task, part.data = None, task, self.data.with_rows(task.rows)
        part.inter_feat = self._interaction(task.rows)
        return part

    def _interaction(self, rows: Rows) -> Interaction:
        columns = {
            self.uid_field: rows.users,
            self.iid_field: rows.items,
            self.config["RATING_FIELD"]: rows.ratings,
            self.label_field: rows.labels,
            self.time_field: rows.times,
            ROW_FIELD: np.arange(len(rows)),
        }
        return Interaction({name: as_tensor(column) for name, column in columns.items() if name and column is not None})
