"""A user's table of user or item features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recbole_lcdr.data.features import Feature, why_unusable
from recbole_lcdr.data.reading.categories import certain_tag_marks, gathered, likely_tag_marks, spelt_alike, split_tags
from recbole_lcdr.data.reading.cleaning import DataRows, read_data_rows
from recbole_lcdr.data.reading.column import LIST_MARK, Column, only_rows
from recbole_lcdr.data.reading.ids import checked_ids
from recbole_lcdr.data.reading.names import Role, is_unnamed, plain_name
from recbole_lcdr.data.reading.numbers import as_numbers
from recbole_lcdr.data.reading.roles import Known, Roles
from recbole_lcdr.errors import DataError
from recbole_lcdr.settings.convert import ConvertOptions, FileOptions

# 'NA' is a gap among numbers, but a value among text.
_GAP = r"|na|n/a|#n/a|nan|null|none|\\n|-|\?"
_WITH_UNIT = r"-?[$€£¥] ?-?[\d.,]+|-?[\d.,]+( ?[$€£¥%]| [a-z]{1,5})"
_FAILED_SUM = r"#(div/0|value|ref|num|null)!|#name\?|-?inf(inity)?"
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
_MANY_VALUES = 20
_LEAST_MATCHING_SHARE = 0.05


@dataclass(frozen=True)
class FeatureTable:
    """Features by id, as ``Tables.users``, with the source's header and lines for the user."""

    frame: pd.DataFrame
    header: list[str]
    summary: list[str]


def guess_features(source: object, role: Role, options: ConvertOptions, known: Known) -> FeatureTable:
    """Read a table for ``convert``, and decide what each column holds. All its faults are reported at once."""
    table = f"{role}s"
    header = options.users_header if role == "user" else options.items_header
    roles = Roles.open(source, table, [role], options, known, header, f"--{table}_header={role},feature1,feature2")
    skipped = roles.source.called(set(map(plain_name, options.skip_columns)))
    categorical = roles.source.called(set(map(plain_name, options.categorical_columns)))
    key = roles.key_column(role, skipped)
    names = [name for name in roles.source.names if name not in (key, *skipped) and not is_unnamed(name)]
    ids, rows = _one_row_each(roles, role, key, names)

    features, left_out, faults = {}, {}, {}
    try:
        matching = _matching(ids, known.ids(role), roles.source.label, table)
    except DataError as fault:
        faults[key] = str(fault)
    for name in names:
        try:
            feature = _guess_feature(rows.columns[name], name in categorical)
        except DataError as fault:
            faults[name] = str(fault)
            continue
        if reason := _why_left_out(rows.columns[name], feature, name in categorical):
            left_out[name] = reason
        else:
            features[name] = feature
    if faults:
        raise _all_faults(faults, key, options)

    kinds = ", ".join(f"{name} ({_kind(feature)})" for name, feature in features.items()) or "no features"
    details = [
        matching,
        *(f"left out '{name}': {reason}" for name, reason in left_out.items()),
        *roles.source.describe([key, *names]),
    ]
    summary = [f"{table}: {rows}; id = '{key}'; {kinds}", *(f"  {line}" for line in details)]
    return FeatureTable(pd.DataFrame(features, range(len(ids))).set_axis(ids), roles.source.names, summary)


def known_features(
    source: object, role: Role, features: Sequence[Feature], options: FileOptions, known: Known
) -> tuple[pd.DataFrame, DataRows]:
    """Read a table of new users or items, with the columns and types that a model was trained on."""
    roles = Roles.open(source, f"{role}s", [role], options, known)
    names = [roles.source.require(feature.name) for feature in features]
    ids, rows = _one_row_each(roles, role, roles.key_column(role, skipped=names), names)
    table = {
        feature.name: _as_trained(rows.columns[name], feature) for feature, name in zip(features, names, strict=True)
    }
    return pd.DataFrame(table, range(len(ids))).set_axis(ids), rows


def _one_row_each(roles: Roles, role: Role, key: str, names: list[str]) -> tuple[pd.Index, DataRows]:
    wanted = {name: name for name in (key, *names)}
    rows = read_data_rows(roles.source, wanted, [key], roles.options.skip_incomplete_rows)
    ids = pd.Series(checked_ids(rows.columns[key], roles.known.ids(role)))
    if not ids.duplicated().any():
        return pd.Index(ids.astype(str)), rows
    cells = pd.DataFrame({key: ids} | {name: rows.columns[name].distinct()[0] for name in names})
    is_copy = cells.duplicated().to_numpy()
    is_conflict = ids.duplicated().to_numpy() & ~is_copy
    remedy = "Keep one row for each id; several values go in one cell, as in 'red|blue'."
    rows.columns[key].refuse(is_conflict, "repeated ids with other features", remedy)
    dropped = [*rows.dropped, f"{is_copy.sum():,} copies of an earlier row"]
    return pd.Index(ids[~is_copy].astype(str)), DataRows(only_rows(rows.columns, ~is_copy), rows.n_read, dropped)


def _matching(ids: pd.Index, log_ids: pd.Index | None, label: str, table: str) -> str:
    """How far the table's ids are the log's. If next to none are, the two do not belong together."""
    assert log_ids is not None
    is_in_log = log_ids.get_indexer(ids) >= 0
    n_matched = int(is_in_log.sum())
    sentence = (
        f"{n_matched:,} of its {len(ids):,} ids are in the log ({n_matched / len(ids):.1%}), and cover "
        f"{n_matched / len(log_ids):.1%} of the log's {len(log_ids):,} {table}"
    )
    if n_matched < _LEAST_MATCHING_SHARE * min(len(ids), len(log_ids)):
        raise DataError(
            f"{label} hardly matches the log: {sentence}. It has {ids[~is_in_log][0]!r} where the log has "
            f"{log_ids.difference(ids, sort=False)[0]!r}. Ids are compared as text: spell them alike, or "
            f"leave out --{table}."
        )
    return sentence


def _guess_feature(column: Column, is_categorical: bool) -> pd.Series:
    codes, distinct = column.distinct()
    cells = distinct.to_pandas().str.replace(r"[ \t]*[\r\n\x00]\s*", " ", regex=True)
    marks = certain_tag_marks(cells, column.name)
    # Digits that label a person have no order, and their deciles would be saved with the model.
    is_label = re.search("phone(number|no)?$|mobilenumber", plain_name(column.name)) is not None
    if not (marks or is_categorical or is_label) and (numbers := _numbers_if_numeric(column)) is not None:
        return pd.Series(numbers)
    if marks := marks or likely_tag_marks(cells):
        tags = split_tags(cells, marks)
        values = gathered(spelt_alike(tags, tags), len(cells))
    else:
        values = spelt_alike(cells, cells)
    return values.take(codes).reset_index(drop=True)


def _numbers_if_numeric(column: Column) -> np.ndarray | None:
    """None if the column holds categories. Many numbers with a few texts among them are neither, and are refused."""
    numbers = as_numbers(column)
    is_text = np.isnan(numbers) & ~column.matches(_GAP)
    if not is_text.any():
        return None if np.isnan(numbers).all() else numbers
    texts, has_unit = column.series(), column.matches(_WITH_UNIT)
    n_texts = texts[is_text].nunique()
    if texts[has_unit].nunique() > max(_MANY_VALUES, n_texts / 2):
        column.refuse(has_unit, "numbers with units", "Remove the units.")
    only_failed_sums = column.matches(_FAILED_SUM)[is_text].all()
    if only_failed_sums or pd.Series(numbers).nunique() > max(_MANY_VALUES, n_texts):
        column.refuse(is_text, "non-numeric values", "Its other values are numbers, so fix or empty these.")
    return None


def _why_left_out(column: Column, feature: pd.Series, is_categorical: bool) -> str | None:
    is_filled = ~column.equals("")
    if not is_filled.any():
        return "it has no values"
    if not is_categorical and 2 * column.matches(_EMAIL).sum() > is_filled.sum():
        return "it holds e-mail addresses"
    return why_unusable(feature, may_be_unique=is_categorical)


def _all_faults(faults: dict[str, str], key: str, options: ConvertOptions) -> DataError:
    lines = list(faults.values())
    if names := [name for name in faults if name != key]:
        lines.append(
            f"Or read as categories, with --categorical_columns={','.join([*options.categorical_columns, *names])}, "
            f"or leave out, with --skip_columns={','.join([*options.skip_columns, *names])}."
        )
    return DataError("\n".join(lines))


def _kind(feature: pd.Series) -> str:
    if pd.api.types.is_float_dtype(feature):
        return "numbers"
    return "tags" if isinstance(feature.iloc[0], tuple) else "categories"


def _as_trained(column: Column, feature: Feature) -> pd.Series:
    if feature.edges is not None:
        numbers = as_numbers(column)
        column.refuse(
            np.isnan(numbers) & ~column.matches(_GAP), "non-numeric values", "The model expects numbers there."
        )
        return pd.Series(numbers)
    known = pd.Series(feature.values, dtype=str)

    def as_known(texts: pd.Series) -> pd.Series:
        return texts.where(texts.isin(known), spelt_alike(texts, known))

    codes, distinct = column.distinct()
    cells = as_known(distinct.to_pandas())
    is_known = cells.isin(known)
    marks = certain_tag_marks(cells[~is_known]) or (LIST_MARK if feature.slots > 1 else "")
    if marks:
        tags = as_known(split_tags(cells[~is_known], marks if marks == "," else f"{marks};,"))
        # In atomic files, spaces separate the tags.
        words = as_known(split_tags(tags[~tags.isin(known)], " "))
        pieces = pd.concat([tags[tags.isin(known)], words[words.isin(known)], words[~words.isin(known)]])
        cells = cells.astype(object).where(is_known, gathered(pieces, len(cells)))
    return cells.take(codes).reset_index(drop=True)
