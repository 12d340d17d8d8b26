"""RecBole's atomic files, read into ``Tables``."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from recbole_lcdr.data.features import why_unusable
from recbole_lcdr.data.reading.column import Column
from recbole_lcdr.data.reading.delimited import DelimitedReader, first_lines
from recbole_lcdr.data.reading.ids import literal_ids
from recbole_lcdr.data.reading.layout import Layout, split_rows
from recbole_lcdr.data.reading.numbers import as_numbers, checked_propensities, checked_ratings
from recbole_lcdr.data.reading.part import Part
from recbole_lcdr.data.reading.source import TableSource
from recbole_lcdr.data.reading.streams import File
from recbole_lcdr.data.reading.times import checked_times
from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import DataError, suggestion
from recbole_lcdr.settings.data import DataSettings

_FIELD_TYPES = ("token", "token_seq", "float", "float_seq")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AtomicFolder:
    """The atomic files of one data set.

    Attributes:
        folder: Where they are.
        name: What their names begin with.
        settings: RecBole's keys for their fields and layout.
        keeps_unique_features: Load a feature even if nearly every row has its own value. ``convert`` has already
            judged those in its own files.
    """

    folder: Path
    name: str
    settings: DataSettings
    keeps_unique_features: bool = False

    def read(self, extra_columns: Sequence[str] = ()) -> Tables:
        """``extra_columns`` are further fields of the ``.inter`` files to keep, if they have them."""
        parts = self.settings.benchmark_filename
        if parts is None and not self._path("inter").is_file() and any(self.folder.glob("*.*.inter")):
            parts = ["train", "valid", "test"]
        if parts is None:
            tables = Tables(self._rows("inter", extra_columns))
            if self._path("random.inter").is_file():
                tables.randomized = self._rows("random.inter", extra_columns)
        elif len(parts) == 3:
            train, valid, test = (self._rows(f"{part}.inter", extra_columns) for part in parts)
            tables = Tables(train, presplit=(valid, test))
        else:
            raise DataError(f"benchmark_filename is {parts}; it must name three files: training, validation and test.")
        tables.has_ratings = "rating" in tables.log
        for frame in (tables.log, tables.randomized, *(tables.presplit or ())):
            if frame is not None and "rating" not in frame:
                frame.insert(2, "rating", 1.0)
        tables.users = self._features("user", self.settings.USER_ID_FIELD)
        tables.items = self._features("item", self.settings.ITEM_ID_FIELD)
        tables.confounder = self._features("confounder", self.settings.USER_ID_FIELD)
        return tables

    def _path(self, suffix: str) -> Path:
        return self.folder / f"{self.name}.{suffix}"

    def _loaded(self, source: str, fields: Sequence[str]) -> list[str]:
        """The fields that ``load_col`` and ``unload_col`` let through."""
        wanted = (self.settings.load_col or {}).get(source) or "*"
        unwanted = (self.settings.unload_col or {}).get(source, [])
        return [name for name in (fields if wanted == "*" else wanted) if name in fields and name not in unwanted]

    def _rows(self, suffix: str, extra_columns: Sequence[str]) -> pd.DataFrame:
        settings, file = self.settings, _AtomicFile(self._path(suffix), self.settings)
        loaded = self._loaded("inter", list(file.types))
        names = {"user_id": settings.USER_ID_FIELD, "item_id": settings.ITEM_ID_FIELD}
        optional = {
            "rating": settings.RATING_FIELD if settings.RATING_FIELD in loaded else settings.LABEL_FIELD,
            "time": settings.TIME_FIELD,
            "propensity": settings.PROPENSITY_FIELD,
        }
        names |= {key: name for key, name in optional.items() if name is not None and name in loaded}
        extras = [name for name in extra_columns if name in file.types and names.get(name) != name]
        if clashes := [name for name in extras if name in ("user_id", "item_id", *optional)]:
            raise DataError(f"'{clashes[0]}' in {file.path} is not the field that its name suggests. Rename it.")
        if "rating" not in names and settings.RATING_FIELD is not None:
            self._refuse_unexplained(file, [name for name in loaded if name not in (*names.values(), *extras)])

        columns = file.read(names | {name: name for name in extras})
        if not len(columns["user_id"]):
            raise DataError(f"{file.path} has a header but no rows.")
        rows = pd.DataFrame({key: literal_ids(columns[key]) for key in ("user_id", "item_id")})
        if "rating" in columns:
            rows["rating"] = checked_ratings(columns["rating"], as_numbers(columns["rating"]))
        if "time" in columns:
            try:
                rows["time"] = checked_times(columns["time"])
            except DataError as fault:
                logger.warning("Read without times: %s", fault)
        if "propensity" in columns:
            rows["propensity"] = checked_propensities(columns["propensity"], "--PROPENSITY_FIELD=None")
        for name in extras:
            is_float = file.types[name] == "float"
            rows[name] = as_numbers(columns[name]) if is_float else columns[name].series().astype("category")
        return rows

    def _refuse_unexplained(self, file: "_AtomicFile", names: list[str]) -> None:
        """A log with no rating column is all likes, unless one of its other numbers may be the rating."""
        settings = self.settings
        unexplained = [name for name in names if file.types[name] == "float" and "time" not in name.lower()]
        if unexplained and settings.RATING_FIELD not in file.types:
            raise DataError(
                f"{file.path} has no column '{settings.RATING_FIELD}'. If '{unexplained[0]}' is the rating, say "
                f"--RATING_FIELD={unexplained[0]}. If every row is a like, say --RATING_FIELD=None, or leave it out "
                "of load_col."
            )

    def _features(self, source: str, id_field: str) -> pd.DataFrame | None:
        # As in RecBole, a file that load_col does not mention is not loaded.
        is_mentioned = self.settings.load_col is None or self.settings.load_col.get(source)
        if not is_mentioned or not self._path(source).is_file():
            return None
        file = _AtomicFile(self._path(source), self.settings)
        wanted = (self.settings.load_col or {}).get(source)
        for name in wanted if isinstance(wanted, list) else ():
            if name not in file.types:
                logger.warning("load_col names '%s', which %s lacks.%s", name, file.path, suggestion(name, file.types))
        names = [name for name in self._loaded(source, list(file.types)) if name != id_field]
        columns = file.read({name: name for name in (id_field, *names)})
        features = {}
        for name in names:
            feature = self._feature(columns[name], file.types[name])
            reason = feature if isinstance(feature, str) else why_unusable(feature, self.keeps_unique_features)
            if reason:
                logger.warning("The feature '%s' of %s is left out: %s.", name, file.path.name, reason)
            else:
                features[name] = feature
        ids = pd.Index(columns[id_field].series())
        is_repeat = ids.duplicated()
        if is_repeat.any():
            logger.warning("%s rows of %s repeat an id; the first of each counts.", f"{is_repeat.sum():,}", file.path)
        return pd.DataFrame(features, range(len(ids))).set_axis(ids)[~is_repeat]

    def _feature(self, column: Column, field_type: str) -> pd.Series | str:
        """The column's values, or why it has none that a model here can read."""
        if field_type == "float":
            numbers = as_numbers(column)
            is_text = np.isnan(numbers) & ~column.matches("|nan|na|n/a|null|none|-?inf")
            return (
                f"{column.places.describe(int(is_text.argmax()))} is not a number"
                if is_text.any()
                else pd.Series(numbers)
            )
        if field_type == "token_seq":
            return column.series().str.split(self.settings.seq_separator, regex=False).map(tuple)
        return column.series() if field_type == "token" else "no model here reads a float_seq"


class _AtomicFile:
    """A file whose first line gives each field as ``name:type``."""

    def __init__(self, path: Path, settings: DataSettings) -> None:
        self.path, file, separator = path, File(path), settings.field_separator
        n_lines = file.count_lines(settings.encoding)
        line, _, rest = first_lines(file, settings.encoding).partition("\n")
        cells = [cell.strip() for _, row in split_rows(line.rstrip(), separator) for cell in row]
        header = [cell.rpartition(":") for cell in cells]
        self.types = {name: field_type for name, _, field_type in header}
        is_typed = all(":" not in name and field_type in _FIELD_TYPES for name, _, field_type in header)
        if not is_typed or len(self.types) < max(len(header), 1):
            raise DataError(
                f"the first line of {path} must name each column once, as in 'user_id:token', separated by "
                f"{separator!r}; it is {line[:80]!r}. For plain CSV files use the convert command."
            )
        names, sample = list(self.types), [row for _, row in split_rows(rest, separator)]
        layout = Layout(names, len(names), n_lines_above=1, titles=[], sample=sample, separator=separator)
        reader = DelimitedReader(file, layout, settings.encoding)
        self._source = TableSource(str(path), [Part(str(path), names, n_lines - 1, reader.read)])

    def read(self, names: dict[str, str]) -> dict[str, Column]:
        for name in names.values():
            if name not in self.types:
                raise DataError(f"{self.path} has no column '{name}'.{suggestion(name, self.types)}")
        return self._source.read(names)
