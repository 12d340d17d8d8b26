"""A user's own log and feature tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from recbole_lcdr.data.cells import as_numbers, checked_ids, checked_propensities, checked_ratings, refuse_rows
from recbole_lcdr.data.delimited import TableSource, plain_name
from recbole_lcdr.data.features import Feature
from recbole_lcdr.data.reading.times import checked_times
from recbole_lcdr.data.tables import Tables, choose_threshold
from recbole_lcdr.errors import DataError, suggestion


def _with_id(words: str) -> set[str]:
    return {word + ending for word in words.split() for ending in ("", "id", "idtoken")}


_USUAL_NAMES = {
    "user": _with_id("user customer client member visitor account reviewer") | {"uid"},
    "item": _with_id("item product sku movie video song track article book content") | {"iid", "asin", "isbn"},
    "rating": {
        "rating",
        "ratingfloat",
        "stars",
        "score",
        "label",
        "click",
        "clicks",
        "clicked",
        "isclick",
        "like",
        "liked",
        "feedback",
    },
}
_TIMES = {"timestamp", "time", "timems", "date", "datetime", "day", "createdat", "eventtime", "ts"}
_PROPENSITIES = {"propensity", "propensityscore", "pscore"}
_GAPS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"]
_WITH_UNIT = r"-?[$€£¥] ?-?[\d.,]+|-?[\d.,]+( ?[$€£¥%]| [A-Za-z]{1,5})"
_MANY_VALUES = 20


def read_own_files(options: Mapping[str, Any], threshold: float | None) -> Tables:
    """Tables from the options of ``convert``; their notes say what was understood."""
    notes: list[str] = []
    log, columns = read_rows(options["interactions"], "interactions", options, notes)
    # The log's own names also find the id columns of the other files.
    options = {**options, "found": columns}
    tables = Tables(log, threshold=choose_threshold(log["rating"], threshold), columns=columns, notes=notes)
    tables.has_ratings = "rating" in columns
    if options["randomized"] is not None:
        tables.randomized, random_columns = read_rows(options["randomized"], "randomized", options, notes)
        if "rating" not in random_columns:
            raise DataError("the randomised rows need a rating or click column: they must show dislikes as well.")
        if "rating" not in columns:
            log["rating"] = tables.threshold = choose_threshold(tables.randomized["rating"], threshold)
    unmatched = {plain_name(name): name for name in options["categorical_columns"] + options["skip_columns"]}
    for role in ("user", "item"):
        if options[f"{role}s"] is not None:
            source, id_column = _feature_source(options[f"{role}s"], role, options)
            unmatched = {plain: name for plain, name in unmatched.items() if plain not in map(plain_name, source.names)}
            table = _guess_features(source, id_column, options, notes)
            if not table.index.isin(log[f"{role}_id"].cat.categories).any():
                raise DataError(
                    f"no id in {source.label} is in the log: it has {table.index[0]!r} where the log has "
                    f"{log[f'{role}_id'].iloc[0]!r}. Ids are compared as text."
                )
            setattr(tables, f"{role}s", table)
    if unmatched:
        raise DataError(f"no feature table has a column called {' or '.join(map(repr, unmatched.values()))}.")
    return tables


def read_rows(
    data: Any, role: str, options: Mapping[str, Any], notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Rows of user, item and rating, and the names that those columns had. Without a rating column it is 1."""
    source = _source(data, role, options, ("user", "item", "rating"))
    columns = {part: _required_column(source, part, options) for part in ("user", "item")}
    if plain_name(options["rating_column"]) != "absent":
        others = [
            name
            for name in source.names
            if plain_name(name) not in {*_TIMES, *_PROPENSITIES, ""}
            and name not in columns.values()
            and name not in (options.get("time_column"), options.get("propensity_column"))
        ]
        if others or options["rating_column"]:
            columns["rating"] = _required_column(source, "rating", options)
    if len(set(columns.values())) < len(columns):
        raise DataError(f"user, item and rating must be different columns of {source.label}.")
    frame = source.read(list(columns.values()))
    if frame.empty:
        raise DataError(f"{source.label} has a header but no rows.")
    is_header = (frame[columns["user"]] == columns["user"]) & (frame[columns["item"]] == columns["item"])
    refuse_rows(frame[columns["user"]], is_header, source.label, "repeats of the header", "Remove those rows.")
    rows = pd.DataFrame(
        {
            "user_id": checked_ids(frame[columns["user"]], source.label),
            "item_id": checked_ids(frame[columns["item"]], source.label),
            "rating": checked_ratings(frame[columns["rating"]], source.label) if "rating" in columns else 1.0,
        }
    )
    used = dict(columns)
    for part, usual, check in (("time", _TIMES, checked_times), ("propensity", _PROPENSITIES, checked_propensities)):
        named = options.get(f"{part}_column")
        names = [_named_column(source, named)] if named else [n for n in source.names if plain_name(n) in usual]
        readable = {}
        for name in names:
            try:
                readable[name] = check(source.read([columns["user"], name])[name], source.label)
            except DataError as error:
                if named:
                    raise
                notes.append(f"'{name}' is left out: {error}")
        if readable:
            used[part] = max(readable, key=lambda name: readable[name].nunique())
            rows[part] = readable[used[part]]
    understood = ", ".join(f"{part} = '{name}'" for part, name in used.items())
    notes.append(f"{role}: {len(rows):,} rows; {understood}{'' if 'rating' in columns else '; every row is a like'}")
    return rows.reset_index(drop=True), columns


def read_known_features(data: Any, features: Sequence[Feature], options: Mapping[str, Any]) -> pd.DataFrame:
    """A table of new users, with the columns and types that a model was trained on."""
    source, id_column = _feature_source(data, "user", options)
    names = [_named_column(source, feature.name) for feature in features]
    frame = _one_row_each(source, id_column, names)
    table = pd.DataFrame(index=frame.index)
    for feature, name in zip(features, names, strict=True):
        if feature.edges is None:
            texts = frame[name].astype(str)
            texts = texts.where(texts.isin(feature.values), _respelt(texts, pd.Series(feature.values, dtype=str)))
            table[feature.name] = texts.str.split().map(tuple) if feature.slots > 1 else texts
        else:
            table[feature.name] = as_numbers(frame[name], source.label)
            is_text = table[feature.name].isna() & ~_is_gap(frame[name])
            refuse_rows(frame[name], is_text, source.label, "non-numeric values", "The model expects numbers there.")
    return table.set_axis(frame[id_column].astype(str))


def _guess_features(source: TableSource, id_column: str, options: Mapping[str, Any], notes: list[str]) -> pd.DataFrame:
    skipped = {plain_name(name) for name in options["skip_columns"]} | {"", "unnamed0"}
    categorical = {plain_name(name) for name in options["categorical_columns"]}
    names = [name for name in source.names if name != id_column and plain_name(name) not in skipped]
    frame = _one_row_each(source, id_column, names)
    table, kinds = {}, []
    for name in names:
        numbers = None if plain_name(name) in categorical else _numeric_feature(frame[name], source.label)
        table[name] = _respelt(texts := frame[name].astype(str), texts) if numbers is None else numbers
        kinds.append(f"{name} ({'categories' if numbers is None else 'numbers'})")
    notes.append(f"{source.label}: {len(frame):,} rows; id = '{id_column}'; {', '.join(kinds) or 'no features'}")
    return pd.DataFrame(table, frame.index).set_axis(frame[id_column].astype(str))


def _numeric_feature(column: pd.Series, label: str) -> pd.Series | None:
    """The column as numbers, or nothing if it holds categories. 'NA' is a gap among numbers but a value among text."""
    numbers = as_numbers(column, label)
    is_text = numbers.isna() & ~_is_gap(column)
    has_unit = column.cat.categories.str.fullmatch(_WITH_UNIT)
    if has_unit.sum() > _MANY_VALUES:
        remedy = "Remove the units, or name the column in --categorical_columns."
        refuse_rows(column, has_unit[column.cat.codes], label, "numbers with units", remedy)
    if is_text.any() and numbers.nunique() > max(_MANY_VALUES, column[is_text].nunique()):
        remedy = "Its other values are numbers. Fix these, or name the column in --categorical_columns."
        refuse_rows(column, is_text, label, "non-numeric values", remedy)
    return None if is_text.any() or numbers.isna().all() else numbers


def _respelt(texts: pd.Series, known: pd.Series) -> pd.Series:
    """Each text as the first of ``known`` that differs from it only in case, Unicode form or a final full stop."""

    def folded(words: pd.Series) -> pd.Series:
        return words.str.normalize("NFKC").str.casefold().str.rstrip(".")

    known, distinct = known.drop_duplicates(), texts.drop_duplicates()
    spellings = folded(distinct).map(known.groupby(folded(known)).first()).fillna(distinct)
    return texts.map(spellings.set_axis(distinct))


def _is_gap(column: pd.Series) -> Any:
    return column.cat.categories.str.lower().isin(_GAPS)[column.cat.codes]


def _one_row_each(source: TableSource, id_column: str, names: list[str]) -> pd.DataFrame:
    frame = source.read([id_column, *names]).drop_duplicates()
    if frame.empty:
        raise DataError(f"{source.label} has a header but no rows.")
    ids = checked_ids(frame[id_column], source.label)
    refuse_rows(ids, ids.duplicated(), source.label, "repeated ids with other features", "Keep one row for each id.")
    return frame


def _feature_source(data: Any, role: str, options: Mapping[str, Any]) -> tuple[TableSource, str]:
    source = _source(data, f"{role}s", options, (role,))
    wanted = options.get("found", {}).get(role) or options[f"{role}_column"]
    for plain in ([plain_name(wanted)] if wanted else [], _USUAL_NAMES[role], ["id"]):
        matches = [name for name in source.names if plain_name(name) in plain]
        if len(matches) == 1:
            return source, matches[0]
    return source, _required_column(source, role, options)


def _source(data: Any, role: str, options: Mapping[str, Any], parts: Sequence[str]) -> TableSource:
    expected = {"id"}.union(*(_USUAL_NAMES[part] for part in parts))
    expected |= {plain_name(options[f"{part}_column"]) for part in parts if options[f"{part}_column"]}
    expected |= set(map(plain_name, options.get("found", {}).values()))
    return TableSource(data, role, expected, options["encoding"])


def _required_column(source: TableSource, part: str, options: Mapping[str, Any]) -> str:
    if options[f"{part}_column"]:
        return _named_column(source, options[f"{part}_column"])
    known = plain_name(options.get("found", {}).get(part, ""))
    matches = [name for name in source.names if known and plain_name(name) == known]
    matches = matches or [name for name in source.names if plain_name(name) in _USUAL_NAMES[part]]
    if len(matches) != 1:
        problem = f"{' and '.join(map(repr, matches))} could each be" if matches else "no column has a usual name for"
        likes_only = " If every row is a like, say --rating_column=absent." if part == "rating" else ""
        raise DataError(
            f"in {source.label}, {problem} the {part} column. Its header is {source.names[:20]}. "
            f"Name the column with --{part}_column.{likes_only}"
        )
    return matches[0]


def _named_column(source: TableSource, wanted: str) -> str:
    matches = [wanted] if wanted in source.names else [n for n in source.names if plain_name(n) == plain_name(wanted)]
    if len(matches) != 1:
        hint = suggestion(wanted, source.names)
        raise DataError(f"{source.label} needs one column '{wanted}'.{hint} Its header is {source.names[:20]}.")
    return matches[0]
