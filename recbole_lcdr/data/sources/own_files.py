"""A user's own log, randomised rows and feature tables, as one data set."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from recbole_lcdr.data.feature_tables import guess_features
from recbole_lcdr.data.logs import Feedback, LogRows, read_log_rows
from recbole_lcdr.data.reading.ids import near_twins
from recbole_lcdr.data.reading.names import Role, plain_name
from recbole_lcdr.data.reading.roles import ABSENT, Known, named_columns
from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import DataError
from recbole_lcdr.settings.convert import ConvertOptions

_OPTIONAL: tuple[Role, ...] = ("time", "propensity")


def read_own_files(options: ConvertOptions, threshold: float | None, earlier: Tables | None = None) -> Tables:
    """Tables from the options of ``convert``. Their notes say what was understood.

    Args:
        options: The tables, and how to read them.
        threshold: The lowest rating that is a like, if the user named it.
        earlier: An earlier conversion, which supplies the tables that ``options`` leave out.
    """
    if earlier is not None and options.interactions is None:
        feedback = Feedback.NUMBERS if earlier.has_ratings else Feedback.NONE
        log = LogRows(earlier.log, "the converted log", earlier.columns, feedback, [], [])
        threshold = earlier.threshold
    else:
        log = read_log_rows(options.interactions, "interactions", options, Known(), may_lack=_OPTIONAL)
        if options.positive_values is not None and log.feedback is Feedback.NONE:
            raise DataError(
                f"--positive_values needs a column of {log.label} to look in. Name it with --rating_column."
            )
    known = Known(log.frame["user_id"].cat.categories, log.frame["item_id"].cat.categories, log.columns)
    tables = Tables(log.frame, columns=log.columns, has_ratings=log.feedback is not Feedback.NONE, notes=[*log.summary])

    for role in ("user", "item"):
        if twins := near_twins(log.frame[f"{role}_id"].cat.categories):
            tables.notes.append(
                f"  {len(twins):,} {role} ids differ from another only in letter case, Unicode form or a full stop, "
                f"and stay separate (first: {twins[0]!r})"
            )

    used = [*log.columns.values()]
    if options.randomized is not None:
        may_lack: tuple[Role, ...] = ("user", "item", "rating", *_OPTIONAL)
        randomized = read_log_rows(options.randomized, "randomized", options, known, may_lack, needs_ratings=True)
        _put_on_one_scale(tables, log, randomized, threshold)
        tables.notes += randomized.summary
        used += randomized.columns.values()
    elif earlier is not None and earlier.randomized is not None:
        kept = LogRows(earlier.randomized, "the converted randomised rows", {}, Feedback.NUMBERS, [], [])
        _put_on_one_scale(tables, log, kept, earlier.threshold)
    else:
        tables.threshold = log.scale(threshold).threshold

    headers: list[str] = []

    def features(source: object, role: Role, kept: pd.DataFrame | None) -> pd.DataFrame | None:
        if source is None:
            return kept
        table = guess_features(source, role, options, known)
        tables.notes += table.summary
        headers.extend(table.header)
        return table.frame

    tables.users = features(options.users, "user", earlier.users if earlier else None)
    tables.items = features(options.items, "item", earlier.items if earlier else None)
    if earlier is None:
        _refuse_unused_names(options, used, headers)
    return tables


def _put_on_one_scale(tables: Tables, log: LogRows, randomized: LogRows, threshold: float | None) -> None:
    if log.feedback is Feedback.NONE:
        # Every row of the log is a like, on whatever scale the randomised rows have.
        scale = randomized.scale(threshold)
        tables.log = log.frame.assign(rating=np.float64(scale.threshold))
        tables.randomized = randomized.frame
    else:
        scale = log.scale(threshold)
        remedy = ", or count every row of the log as a like with --rating_column=absent"
        tables.randomized = randomized.frame.assign(rating=randomized.ratings_on(scale, remedy))
    tables.threshold = scale.threshold


def _refuse_unused_names(options: ConvertOptions, used: Collection[str], feature_names: list[str]) -> None:
    """An option that names no column of any table is likely a typing error."""
    for role in _OPTIONAL:
        names = named_columns(options, role)
        if names and {ABSENT, *map(plain_name, used)}.isdisjoint(map(plain_name, names)):
            raise DataError(f"the log and the randomised rows have no column '{names[0]}'. Correct --{role}_column.")
    plain_names = set(map(plain_name, feature_names))
    named = [*options.categorical_columns, *options.skip_columns]
    if unmatched := [name for name in named if plain_name(name) not in plain_names]:
        raise DataError(
            f"no feature table has a column called {' or '.join(map(repr, unmatched))}. They have {feature_names[:20]}."
        )
