"""RecBole's own filters and splitters, run on our tables so that they give RecBole's rows exactly.

RecBole offers these steps only as private methods of its ``Dataset``, between reading files and building tensors.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from recbole.data.dataset import Dataset as RecBoleDataset
from recbole.utils import FeatureSource, FeatureType

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import ConfigError, DataError, suggestion
from recbole_lcdr.settings.protocol import checked_intervals
from recbole_lcdr.settings.sections import SourceSettings

_POSITION = "position in the log"


class _Frames(RecBoleDataset):
    """A RecBole data set made of data frames that are already read."""

    def __init__(self, frames: dict[FeatureSource, pd.DataFrame], settings: SourceSettings, **changes: Any) -> None:
        self._frames = frames
        own: dict[str, Any] = {"benchmark_filename": None, "numerical_features": [], "unused_col": None}
        super().__init__(defaultdict(lambda: None, settings.flat() | own | changes))

    def _from_scratch(self) -> None:
        self._get_preset()
        self._get_field_from_config()
        self.inter_feat = self._frames[FeatureSource.INTERACTION]
        self.user_feat, self.item_feat = self._frames.get(FeatureSource.USER), self._frames.get(FeatureSource.ITEM)
        self.feat_name_list = self._build_feat_name_list()
        for source, frame in self._frames.items():
            for name, dtype in frame.dtypes.items():
                self.set_field_property(name, FeatureType.FLOAT if dtype.kind == "f" else FeatureType.TOKEN, source, 1)
        self.field2source[self.uid_field] = FeatureSource.USER_ID
        self.field2source[self.iid_field] = FeatureSource.ITEM_ID


@contextmanager
def _without_recboles_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"recbole\.|numpy\.")  # Deprecations that only RecBole can mend.
        yield


@_without_recboles_warnings()
def filtered(tables: Tables, settings: SourceSettings) -> Tables:
    """The tables after RecBole's filters, with the log in the order that they leave it in."""
    data = settings.data
    ranges = settings.protocol.val_interval or {}
    fields = {"user_id": data.USER_ID_FIELD, "item_id": data.ITEM_ID_FIELD, "time": data.TIME_FIELD}
    fields |= {"rating": data.RATING_FIELD if tables.has_ratings else None, "propensity": data.PROPENSITY_FIELD}
    log = {field: tables.log[name] for name in tables.log if (field := fields.get(name, name))}
    frames = {FeatureSource.INTERACTION: _frame(log | {_POSITION: pd.Series(np.arange(len(tables.log)))})}
    for source, table, id_field in (
        (FeatureSource.USER, tables.users, data.USER_ID_FIELD),
        (FeatureSource.ITEM, tables.items, data.ITEM_ID_FIELD),
    ):
        if table is not None and (data.asks_for(source.value) or ranges.keys() & set(table)):
            frames[source] = _frame({id_field: table.index.to_series()} | {n: table[n] for n in table if n in ranges})
    columns = {name: column for frame in frames.values() for name, column in frame.items()}
    dataset = _Frames(frames, settings, val_interval={name: _range(name, ranges[name], columns) for name in ranges})
    try:
        dataset._data_filtering()
    except ValueError:
        raise DataError(
            "no row is left after the filters. Loosen val_interval, user_inter_num_interval or item_inter_num_interval."
        ) from None
    return replace(
        tables,
        log=tables.log.iloc[dataset.inter_feat[_POSITION].to_numpy()].reset_index(drop=True),
        users=tables.users if dataset.user_feat is None else _kept(tables.users, dataset.user_feat[dataset.uid_field]),
        items=tables.items if dataset.item_feat is None else _kept(tables.items, dataset.item_feat[dataset.iid_field]),
    )


@_without_recboles_warnings()
def divided(log: Rows, settings: SourceSettings) -> tuple[Rows, Rows, Rows]:
    """The training, validation and test rows that ``eval_args`` and the split's seed give in RecBole."""
    data, protocol = settings.data, settings.protocol
    columns = {data.USER_ID_FIELD: log.users, _POSITION: np.arange(len(log))}
    if protocol.eval_args and protocol.eval_args.order == "TO":
        if log.times is None or data.TIME_FIELD is None:
            raise DataError(
                f"eval_args has order TO, but '{data.dataset}' has no times. Name their column in TIME_FIELD and "
                "load_col (or --time_column, for convert), or use order RO."
            )
        # RecBole orders times in 32 bits, so whether they are scaled first decides which of them tie.
        is_scaled = protocol.normalize_all or data.TIME_FIELD in (protocol.normalize_field or [])
        span = np.ptp(log.times) or 1.0
        columns[data.TIME_FIELD] = (log.times - log.times.min()) / span if is_scaled else log.times
    dataset = _Frames({FeatureSource.INTERACTION: pd.DataFrame(columns)}, settings)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(protocol.split_seed)
        train, valid, test = (log[part.inter_feat[_POSITION].numpy()] for part in dataset.build())
    return train, valid, test


def _frame(columns: dict[str, pd.Series]) -> pd.DataFrame:
    """Text becomes Python objects, which RecBole's row-by-row counting walks fastest."""
    plain = {name: np.array(column) for name, column in columns.items()}
    return pd.DataFrame({name: pd.Series(values, dtype=values.dtype) for name, values in plain.items()})


def _range(name: str, wanted: Any, columns: dict[str, pd.Series]) -> str | list[str]:
    """One entry of ``val_interval``: intervals for a column of numbers, a list of values for any other."""
    if name not in columns:
        raise DataError(f"val_interval names '{name}', which is not loaded.{suggestion(name, columns)} See load_col.")
    if columns[name].dtype.kind != "f":
        return [str(value) for value in (wanted if isinstance(wanted, list) else [wanted])]
    try:
        return checked_intervals(wanted)
    except ValueError as error:
        raise ConfigError(f"val_interval of '{name}' is {wanted!r}: {error}.") from None


def _kept(table: pd.DataFrame | None, ids: pd.Series) -> pd.DataFrame | None:
    return None if table is None else table[table.index.isin(ids)]
