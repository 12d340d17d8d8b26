"""Any RecBole data set or dataloader, as the values that our models and trainer read."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from recbole.data.dataloader import AbstractDataLoader, FullSortEvalDataLoader
from recbole.data.dataset import Dataset as RecBoleDataset
from recbole.data.interaction import cat_interactions
from recbole.utils import FeatureType

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.bridge.training_data import TrainingData
from recbole_lcdr.data.features import Features
from recbole_lcdr.data.rows import Catalog, Rows
from recbole_lcdr.errors import DataError
from recbole_lcdr.protocols.eval_args import protocol_of
from recbole_lcdr.protocols.split import Task
from recbole_lcdr.settings.protocol import EvalArgs

Data: TypeAlias = RecBoleDataset | AbstractDataLoader


def training_data(config: Config, source: Data) -> TrainingData:
    """The rows and features of a data set, ours or RecBole's, or of the one behind a dataloader."""
    dataset = dataset_of(source)
    if isinstance(dataset, Dataset):
        return dataset.data
    settings = config.settings
    eval_args = settings.protocol.eval_args or EvalArgs()
    protocol = protocol_of(eval_args.mode, settings.protocol, is_presplit=bool(settings.data.benchmark_filename))
    # RecBole's own sampling makes a like of every row, whatever its label.
    rows = _rows(dataset.inter_feat, dataset, uses_labels=eval_args.uses_labels or not config.samples_negatives)
    user_ids, item_ids = _ids(dataset, dataset.uid_field), _ids(dataset, dataset.iid_field)
    catalog = Catalog(
        user_ids,
        item_ids,
        Features.of(_feature_table(dataset, dataset.user_feat, dataset.uid_field), user_ids, may_be_unique=False),
        Features.of(_feature_table(dataset, dataset.item_feat, dataset.iid_field), item_ids, may_be_unique=False),
        threshold=float(rows.ratings[rows.labels > 0].min(initial=rows.ratings.max(initial=1))),
        columns={},
    )
    return TrainingData(dataset.dataset_name, rows, catalog, protocol, config.device, settings.method)


def evaluation_task(source: Data) -> Task:
    """What a data set of ours, or one of RecBole's evaluation dataloaders, asks to have ranked."""
    dataset = dataset_of(source)
    if isinstance(dataset, Dataset):
        return dataset.task
    if isinstance(source, FullSortEvalDataLoader):
        users = source.uid_list.numpy()
        histories = [items.numpy() for items in source.uid2history_item[users]]
        pairs = np.repeat(users, list(map(len, histories))) << 32 | np.concatenate(histories)
        hidden = Rows.of_pairs(pairs, rating=1, label=1)
        return Task(_rows(dataset.inter_feat, dataset, uses_labels=False), "catalogue", hidden)
    if not isinstance(source, AbstractDataLoader):
        raise DataError("one of RecBole's own data sets does not say what to rank. Pass data_preparation's dataloader.")
    rows = _rows(cat_interactions([batch[0] for batch in source]), dataset, uses_labels=True)
    if source.neg_sample_args["distribution"] == "none":
        return Task(rows, "shown", rows[:0])
    return Task(rows[np.unique(rows.pairs(), return_index=True)[1]], "sampled", rows[:0])


def dataset_of(source: Data) -> RecBoleDataset:
    """A data set itself, or the one behind a dataloader."""
    return source.dataset if isinstance(source, AbstractDataLoader) else source


def _rows(columns: Any, dataset: RecBoleDataset, uses_labels: bool) -> Rows:
    """``columns`` is a DataFrame until the data set is built, and an ``Interaction`` afterwards."""

    def column(field: str | None, dtype: type) -> Any:
        return np.asarray(columns[field]).astype(dtype) if field in columns else None

    users, items = column(dataset.uid_field, np.int64), column(dataset.iid_field, np.int64)
    has_labels = uses_labels and dataset.label_field in columns
    labels = column(dataset.label_field, np.float32) if has_labels else np.ones(len(users), np.float32)
    if not np.isin(labels, (0, 1)).all():
        raise DataError(f"'{dataset.label_field}' must be 0 or 1. Set threshold to turn ratings into labels.")
    ratings = column(dataset.config["RATING_FIELD"], np.float32)
    times = column(dataset.time_field, np.float64)
    propensities = column(dataset.config["PROPENSITY_FIELD"] or "propensity", np.float64)
    return Rows(users, items, labels if ratings is None else ratings, labels, times, propensities)


def _ids(dataset: RecBoleDataset, field: str) -> pd.Index:
    return pd.Index(dataset.field2id_token[field][1:], dtype=str)


def _feature_table(dataset: RecBoleDataset, columns: Any, id_field: str) -> pd.DataFrame | None:
    if columns is None:
        return None
    table: dict[str, Any] = {}
    for field in columns.columns:
        kind, values = dataset.field2type[field], np.asarray(columns[field])[1:]
        if kind == FeatureType.FLOAT:
            table[field] = values.astype(np.float64).reshape(len(values), -1)[:, 0]
        elif kind == FeatureType.TOKEN and field != id_field:
            table[field] = np.where(values > 0, dataset.field2id_token[field][values], "")
        elif kind == FeatureType.TOKEN_SEQ:
            tokens = dataset.field2id_token[field]
            table[field] = [tuple(tokens[cell[cell > 0]]) for cell in values]
    return pd.DataFrame(table, _ids(dataset, id_field))
