"""The tables and ids that users bring to ``recommend``, ``similar`` and ``evaluate``.

A ``source`` is whatever ``convert`` takes: a DataFrame, or a path, folder, pattern or list. ``known`` holds the ids and
column names of the model or data set that the table goes with. Id columns come back as categories of text.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recbole_lcdr.data.feature_tables import known_features
from recbole_lcdr.data.features import Feature
from recbole_lcdr.data.logs import Feedback, read_log_rows
from recbole_lcdr.data.reading.cleaning import DataRows, read_data_rows
from recbole_lcdr.data.reading.column import Column
from recbole_lcdr.data.reading.ids import ROUNDED_REMEDY, checked_ids, is_rounded, respelt
from recbole_lcdr.data.reading.names import Role
from recbole_lcdr.data.reading.numbers import as_numbers
from recbole_lcdr.data.reading.roles import Known, Roles
from recbole_lcdr.data.reading.texts import text_of, texts_of_series
from recbole_lcdr.data.scales import Scale
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.convert import FileOptions

__all__ = [
    "Known",
    "Scale",
    "as_ids",
    "read_candidates",
    "read_features",
    "read_history",
    "read_lists",
    "read_randomized",
]

# Below this, plain Python is quicker than arrays.
_FEW_IDS = 100
logger = logging.getLogger(__name__)


def as_ids(values: object, known_ids: pd.Index | None = None) -> pd.Index:
    """One id or many as text, spelt as in ``known_ids``: 501, 501.0 and '501.0' are all '501' among whole numbers."""
    members = values if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
    if isinstance(members, pd.Series | pd.Index | np.ndarray) and len(members) > _FEW_IDS:
        texts = texts_of_series(pd.Series(members)).to_pylist()
    else:
        texts = list(map(text_of, members))
    if not all(texts):
        raise ConfigError("an id is empty. Separate ids with single commas.")
    joined = "".join([*texts, known_ids[0] if known_ids is not None and len(known_ids) else ""])
    if "." not in joined and "+" not in joined:
        return pd.Index(texts, dtype=str)
    ids = pa.array(texts, pa.string())
    if (rounded := is_rounded(ids)).any() and known_ids is not None:
        rounded &= known_ids.get_indexer(texts) < 0
    if rounded.any():
        raise ConfigError(f"{rounded.sum():,} ids were rounded (first: {texts[rounded.argmax()]!r}). {ROUNDED_REMEDY}")
    return pd.Index(respelt(ids, known_ids).to_pandas(), dtype=str)


def read_history(source: object, options: FileOptions, known: Known, scale: Scale) -> pd.DataFrame:
    """``user_id``, ``item_id``, ``rating`` on the model's ``scale``, and ``time`` if the table has one.

    True is a like on any scale, and so is every row of a table without ratings. Numbers on another scale are refused.
    """
    ignoring_propensities = options.model_copy(update={"propensity_column": "absent"})
    rows = read_log_rows(source, "history", ignoring_propensities, known, may_lack=("user", "item"))
    _warn(rows.losses)
    remedy = ", write true or false in its place, or count every row as a like with --rating_column=absent"
    return rows.frame.assign(rating=rows.ratings_on(scale, remedy))


def read_randomized(source: object, options: FileOptions, known: Known, likes: float | Scale | None) -> pd.DataFrame:
    """``user_id``, ``item_id``, ``rating`` and ``label`` (0 or 1), and ``time`` and ``propensity`` if it has them.

    ``likes`` is the lowest rating that is a like, or a model's scale, which applies if the table is on it. Otherwise
    the table's own scale decides, if that is certain.
    """
    rows = read_log_rows(source, "randomized", options, known, may_lack=("user", "item"), needs_ratings=True)
    _warn(rows.losses)
    if isinstance(likes, Scale):
        likes = likes.threshold if likes.admits(rows.ratings, rows.columns["rating"]) else None
    threshold = 1.0 if rows.feedback is Feedback.YES_NO else rows.scale(likes).threshold
    return rows.frame.assign(label=(rows.ratings >= threshold).astype(np.float64))


def read_features(
    source: object, role: Role, features: Sequence[Feature], options: FileOptions, known: Known
) -> pd.DataFrame:
    """The ``features`` of new users or items, indexed by id and ready for ``FeatureEncoder.encode``."""
    table, rows = known_features(source, role, features, options, known)
    _warn_of_dropped(f"{role}s", rows)
    return table


def read_candidates(source: object, options: FileOptions, known: Known) -> pd.DataFrame:
    """``item_id``, and ``user_id`` if each user has candidates of their own."""
    roles = Roles.open(source, "candidates", ["user", "item"], options, known)
    if roles.named("user", must_exist=False) or roles.candidates("user"):
        names = {"user": roles.id_column("user"), "item": roles.id_column("item")}
    else:
        names = {"item": roles.key_column("item")}
    return _id_frame(_read(roles, "candidates", names), known)


def read_lists(source: object, options: FileOptions, known: Known) -> pd.DataFrame:
    """``user_id``, ``rank`` from 1 and ``item_id``, each user's best first. With no ranks, the file's order counts."""
    roles = Roles.open(source, "lists", ["user", "item", "rank"], options, known)
    names = {"user": roles.id_column("user"), "item": roles.id_column("item")}
    ranks = roles.source.called(["rank"]) or roles.source.called(["position"])
    columns = _read(roles, "lists", names | ({"rank": ranks[0]} if ranks else {}))
    lists = _id_frame(columns, known)
    columns["item"].refuse(
        lists.duplicated().to_numpy(), "items that their user's list already has", "Keep one list for each user."
    )
    if ranks:
        lists["rank"] = as_numbers(columns["rank"])
        columns["rank"].refuse(
            lists["rank"].isna().to_numpy(), "empty or non-numeric values", "Number each list from 1."
        )
        columns["rank"].refuse(
            lists.duplicated(["user_id", "rank"]).to_numpy(),
            "ranks that their user's list already has",
            "Number each list from 1.",
        )
    lists = lists.sort_values(["user_id", "rank"] if ranks else "user_id", kind="stable", ignore_index=True)
    lists["rank"] = lists.groupby("user_id", observed=True).cumcount() + 1
    return lists[["user_id", "rank", "item_id"]]


def _read(roles: Roles, table: str, names: dict[str, str]) -> dict[str, Column]:
    id_keys = [key for key in names if key in ("user", "item")]
    rows = read_data_rows(roles.source, names, id_keys, roles.options.skip_incomplete_rows)
    _warn_of_dropped(table, rows)
    return rows.columns


def _id_frame(columns: dict[str, Column], known: Known) -> pd.DataFrame:
    roles = [role for role in ("user", "item") if role in columns]
    return pd.DataFrame({f"{role}_id": checked_ids(_undefused(columns[role]), known.ids(role)) for role in roles})


def _undefused(column: Column) -> Column:
    """Without the apostrophe that ``recommend`` puts before an id that a spreadsheet would run."""
    return replace(column, texts=pc.replace_substring_regex(column.texts, r"^'([=+\-@])", r"\1"))


def _warn_of_dropped(table: str, rows: DataRows) -> None:
    _warn([f"{table}: {rows}."] if rows.dropped else [])


def _warn(lines: list[str]) -> None:
    for line in lines:
        logger.warning("%s", line)
