"""RecBole's atomic files, written from and read into ``Tables``."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recbole_lcdr.data.cells import as_numbers, checked_ids, checked_propensities, checked_ratings, refuse_rows
from recbole_lcdr.data.delimited import explaining_failures, read_columns
from recbole_lcdr.data.reading.times import checked_times
from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import DataError, suggestion
from recbole_lcdr.spreadsheet import csv_bytes

_CHUNK_ROWS = 2**21
# How this module writes, whatever the settings say about other people's files.
OWN_LAYOUT = {
    "USER_ID_FIELD": "user_id",
    "ITEM_ID_FIELD": "item_id",
    "RATING_FIELD": "rating",
    "TIME_FIELD": "timestamp",
    "PROPENSITY_FIELD": "propensity",
    "field_separator": "\t",
    "seq_separator": " ",
    "encoding": "utf-8",
}


def write_atomic_files(tables: Tables, folder: Path, name: str) -> None:
    frames = {"inter": tables.log, "random.inter": tables.randomized}
    for suffix, table in (("user", tables.users), ("item", tables.items), ("confounder", tables.confounder)):
        if table is not None:
            id_field = "item_id" if suffix == "item" else "user_id"
            table = table.rename(columns={id_field: f"{id_field}_feature"})
            frames[suffix] = table.rename_axis(id_field).reset_index()
    for suffix, frame in frames.items():
        if frame is None:
            continue
        if suffix.endswith("inter"):
            frame = frame.rename(columns={"time": "timestamp"})
        typed = pd.DataFrame(dict(_typed(frame[column]) for column in frame))
        with (folder / f"{name}.{suffix}").open("wb") as file:
            for start in range(0, max(len(typed), 1), _CHUNK_ROWS):
                file.write(csv_bytes(typed[start : start + _CHUNK_ROWS], start == 0, defuse=False, separator="\t"))


def read_atomic_files(
    folder: Path, name: str, settings: Mapping[str, Any], extra_columns: Sequence[str] = ()
) -> Tables:
    def file(suffix: str) -> Path:
        return folder / f"{name}.{suffix}"

    def rows(suffix: str) -> pd.DataFrame:
        return _rows(file(suffix), settings, extra_columns)

    parts = settings["benchmark_filename"]
    if parts is None and not file("inter").is_file() and any(folder.glob("*.*.inter")):
        parts = ["train", "valid", "test"]
    if parts is None:
        randomized = rows("random.inter") if file("random.inter").is_file() else None
        tables = Tables(rows("inter"), randomized)
    elif len(parts) == 3:
        train, valid, test = (rows(f"{part}.inter") for part in parts)
        tables = Tables(train, presplit=(valid, test))
    else:
        raise DataError(f"benchmark_filename is {parts}; it must name three files: training, validation and test.")
    tables.has_ratings = "rating" in tables.log
    for frame in (tables.log, tables.randomized, *(tables.presplit or ())):
        if frame is not None and "rating" not in frame:
            frame.insert(2, "rating", 1.0)
    for attribute, suffix, id_key in (
        ("users", "user", "USER_ID_FIELD"),
        ("items", "item", "ITEM_ID_FIELD"),
        ("confounder", "confounder", "USER_ID_FIELD"),
    ):
        # As in RecBole, a file that load_col does not mention is not loaded.
        wanted = "*" if settings["load_col"] is None else settings["load_col"].get(suffix)
        if wanted and file(suffix).is_file():
            setattr(tables, attribute, _features(file(suffix), settings[id_key], wanted, settings))
    return tables


def _typed(column: pd.Series) -> tuple[str, pd.Series]:
    name = " ".join(str(column.name).replace(":", " ").split())
    if pd.api.types.is_float_dtype(column):
        return f"{name}:float", column
    if len(column) and isinstance(column.iloc[0], tuple):
        return f"{name}:token_seq", column.map(" ".join)
    return f"{name}:token", column


class _AtomicFile:
    def __init__(self, path: Path, settings: Mapping[str, Any]) -> None:
        self.path, self.encoding, self.separator = path, settings["encoding"], settings["field_separator"]
        with explaining_failures(path, self.encoding), path.open(encoding=self.encoding) as stream:
            line = stream.readline(2**20).removeprefix("\ufeff").rstrip()
        header = [cell.strip().rpartition(":") for cell in next(csv.reader([line], delimiter=self.separator))]
        self.types = {name: kind for name, _, kind in header}
        if len(self.types) < max(len(header), 1) or not all(
            ":" not in name and kind in ("token", "token_seq", "float", "float_seq") for name, _, kind in header
        ):
            raise DataError(
                f"the first line of {path} must name each column once, as in 'user_id:token', separated by "
                f"{self.separator!r}; it is {line[:80]!r}. For plain CSV files use the convert command."
            )

    def read(self, names: list[str]) -> pd.DataFrame:
        for name in names:
            if name not in self.types:
                raise DataError(f"{self.path} has no column '{name}'.{suggestion(name, self.types)}")
        positions = [list(self.types).index(name) for name in names]
        frame = read_columns(self.path, self.encoding, self.separator, 1, len(self.types), positions)
        return frame.set_axis(names, axis=1)[np.logical_or.reduce([frame[column] != "" for column in frame])]


def _rows(path: Path, settings: Mapping[str, Any], extra_columns: Sequence[str]) -> pd.DataFrame:
    file = _AtomicFile(path, settings)
    user, item = settings["USER_ID_FIELD"], settings["ITEM_ID_FIELD"]
    loaded = (settings["load_col"] or {}).get("inter", "*")
    offered = [name for name in file.types if loaded == "*" or name in loaded]
    rating = [name for name in (settings["RATING_FIELD"], settings["LABEL_FIELD"]) if name in offered][:1]
    time, propensity = settings.get("TIME_FIELD", "timestamp"), settings.get("PROPENSITY_FIELD", "propensity")
    extras = [name for name in extra_columns if name in file.types]
    further = [name for name in (time, propensity) if name in offered] + extras
    floats = [name for name in offered if file.types[name] == "float" and name not in further]
    unexplained = [name for name in floats if "time" not in name.lower()]
    if not rating and unexplained:
        raise DataError(
            f"{path} has no column '{settings['RATING_FIELD']}'. If '{unexplained[0]}' is the rating, set "
            f"RATING_FIELD to it. If every row is a like, set load_col to {{inter: [{user}, {item}]}}."
        )
    frame = file.read(list(dict.fromkeys([user, item, *rating, *further])))
    if frame.empty:
        raise DataError(f"{path} has a header but no rows.")
    rows = {
        "user_id": checked_ids(frame[user], str(path)),
        "item_id": checked_ids(frame[item], str(path)),
    }
    if rating:
        rows["rating"] = checked_ratings(frame[rating[0]], str(path))
    if time in offered:
        rows["time"] = checked_times(frame[time], str(path))
    if propensity in offered:
        rows["propensity"] = checked_propensities(frame[propensity], str(path))
    for name in extras:
        rows.setdefault(name, as_numbers(frame[name], str(path)) if file.types[name] == "float" else frame[name])
    return pd.DataFrame(rows).reset_index(drop=True)


def _features(path: Path, id_field: str, wanted: list[str] | str, settings: Mapping[str, Any]) -> pd.DataFrame:
    file = _AtomicFile(path, settings)
    names = [name for name in (file.types if wanted == "*" else wanted) if name != id_field]
    frame = file.read([id_field, *names]).drop_duplicates(id_field)
    table = {}
    for name in names:
        column = frame[name]
        if file.types[name] == "float":
            table[name] = as_numbers(column, str(path))
            is_text = table[name].isna() & ~column.isin(["", "nan", "NaN"])
            refuse_rows(column, is_text, str(path), "non-numeric values", "Fix them or make the column a token.")
        elif file.types[name] == "token_seq":
            table[name] = column.astype(str).str.split(settings["seq_separator"], regex=False).map(tuple)
        elif file.types[name] == "token":
            table[name] = column.astype(str)
        else:
            raise DataError(f"'{name}' in {path} is a float_seq, which no model here reads. Leave it out of load_col.")
    return pd.DataFrame(table, frame.index).set_axis(frame[id_field].astype(str))
