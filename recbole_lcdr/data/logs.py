"""A user's table of who was shown what: a log, randomised rows or a history."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd

from recbole_lcdr.data.reading.cleaning import read_data_rows
from recbole_lcdr.data.reading.column import Column
from recbole_lcdr.data.reading.ids import checked_ids
from recbole_lcdr.data.reading.names import (
    EVENT_NAMES,
    FLAG_NAMES,
    NEVER_RATINGS,
    QUANTITY_NAMES,
    Role,
    is_unnamed,
    plain_name,
)
from recbole_lcdr.data.reading.numbers import as_numbers, checked_propensities, checked_ratings, holds_flags
from recbole_lcdr.data.reading.roles import Known, Roles
from recbole_lcdr.data.reading.times import checked_times, finest
from recbole_lcdr.data.scales import Scale, choose_threshold
from recbole_lcdr.errors import DataError, suggestion
from recbole_lcdr.settings.convert import FileOptions

_MOST_EVENT_TYPES = 50


class Feedback(Enum):
    """What a table's rating column holds."""

    NONE = auto()  # There is no such column, and every row is a like.
    YES_NO = auto()  # Words or events, read as 1 for a like and 0 otherwise.
    NUMBERS = auto()


@dataclass(frozen=True)
class LogRows:
    """The rows of one table, and what was understood of it.

    Attributes:
        frame: As ``Tables.log``.
        label: What to call the table in messages.
        columns: The table's name for each role that it has.
        feedback: What its ratings mean.
        summary: Lines for the user.
        losses: What the user should hear even where no summary is shown.
    """

    frame: pd.DataFrame
    label: str
    columns: dict[str, str]
    feedback: Feedback
    summary: list[str]
    losses: list[str]

    @property
    def ratings(self) -> np.ndarray:
        return self.frame["rating"].to_numpy()

    def scale(self, threshold: float | None) -> Scale:
        """Its own scale. ``threshold`` is the user's, if they gave one."""
        chosen = choose_threshold(self.ratings, threshold, self.columns.get("rating", "rating"))
        return Scale(chosen, self.ratings.min(), self.ratings.max())

    def ratings_on(self, scale: Scale, remedy: str) -> np.ndarray:
        """Its ratings on the log's ``scale``. Yes is a like on any scale; numbers must be on the same."""
        name = self.columns.get("rating", "")
        is_flag = plain_name(name) in FLAG_NAMES and np.isin(self.ratings, (0, 1)).all()
        if self.feedback is not Feedback.NUMBERS or is_flag:
            return np.where(self.ratings == 1, scale.threshold, scale.dislike).astype(np.float64)
        if not scale.admits(self.ratings, name):
            raise DataError(
                f"'{name}' in {self.label} runs from {self.ratings.min():g} to {self.ratings.max():g}, but the "
                f"ratings of the log run {scale}. Put both on one scale{remedy}."
            )
        return self.ratings


def read_log_rows(
    source: object,
    table: str,
    options: FileOptions,
    known: Known,
    may_lack: Collection[Role],
    needs_ratings: bool = False,
) -> LogRows:
    """Read rows of user and item, with their ratings, times and propensities if there are any.

    Args:
        source: A DataFrame or some files.
        table: The option that gave them.
        options: How to read them.
        known: What is known from the log, unless this is the log.
        may_lack: Roles for which an option may name a column of another table.
        needs_ratings: The rows were shown at random, and are of no use without their dislikes.
    """
    needed: list[Role] = ["user", "item", "rating"]
    roles = Roles.open(source, table, needed, options, known, options.columns, "--columns=user,item,rating,time")
    names, time_names = _choose_columns(roles, may_lack, needs_ratings)
    wanted = names | {f"time {name}": name for name in time_names}
    quantities = roles.source.called(QUANTITY_NAMES) if roles.source.has_header else []
    if quantities and "rating" not in names and not roles.is_absent("rating"):
        wanted["quantity"] = quantities[0]
    rows = read_data_rows(roles.source, wanted, ("user", "item"), options.skip_incomplete_rows)
    columns = rows.columns

    frame = pd.DataFrame({f"{role}_id": checked_ids(columns[role], known.ids(role)) for role in ("user", "item")})
    if "rating" in names:
        frame["rating"], feedback = _ratings(columns["rating"], options.positive_values, is_log=known.item_ids is None)
    else:
        frame["rating"], feedback = 1.0, Feedback.NONE
    if "quantity" in columns:
        _refuse_returns(columns["quantity"])
    remarks: list[str] = []
    if "time" in names:
        frame["time"] = checked_times(columns["time"])
    elif found := _best_times([columns[f"time {name}"] for name in time_names], remarks):
        names["time"], frame["time"] = found
    if "propensity" in names:
        frame["propensity"] = checked_propensities(columns["propensity"], "--propensity_column=absent")

    used = ", ".join(f"{role} = '{name}'" for role, name in names.items())
    headline = f"{table}: {rows}; {used}{'; every row is a like' if feedback is Feedback.NONE else ''}"
    details = [f"  {line}" for line in [*roles.source.describe(names.values()), *remarks]]
    losses = [*([f"{roles.source.label}: {rows}."] if rows.dropped else []), *remarks]
    return LogRows(frame, roles.source.label, names, feedback, [headline, *details], losses)


def _choose_columns(roles: Roles, may_lack: Collection[Role], needs_ratings: bool) -> tuple[dict[str, str], list[str]]:
    """The column of each role, and the columns that may hold the time if the user named none."""
    names = {
        "user": roles.id_column("user", "user" not in may_lack),
        "item": roles.id_column("item", "item" not in may_lack),
    }
    optional: list[Role] = ["rating", "time", "propensity"]
    for role in optional:
        if name := roles.named(role, must_exist=role not in may_lack and not roles.is_absent(role)):
            names[role] = name

    def is_open(role: Role) -> bool:
        return role not in names and not roles.is_absent(role)

    if is_open("propensity") and (candidates := roles.candidates("propensity", skipped=names.values())):
        names["propensity"] = roles.only("propensity", candidates)
    time_names = roles.candidates("time", skipped=names.values()) if is_open("time") else []
    if is_open("rating") or (needs_ratings and "rating" not in names):
        taken = [*names.values(), *time_names]
        if name := _rating_column(roles, taken, needs_ratings):
            names["rating"] = name
    if len(set(names.values())) < len(names):
        raise DataError(
            f"{', '.join(names)} must be different columns of {roles.source.label}, not {list(names.values())}."
        )
    return names, [name for name in time_names if roles.source.is_everywhere(name)]


def _rating_column(roles: Roles, taken: list[str], is_needed: bool) -> str | None:
    """None if the table certainly has no ratings."""
    source, has_positive_values = roles.source, roles.options.positive_values is not None
    events = source.called(EVENT_NAMES) if source.has_header or has_positive_values else []
    rated = roles.candidates("rating", skipped=taken)
    unexplained = [
        name
        for name in source.names
        if source.has_header and name not in taken and not is_unnamed(name) and plain_name(name) not in NEVER_RATINGS
    ]
    if has_positive_values:
        candidates = events or rated or source.called(["type"]) or (unexplained if len(unexplained) == 1 else [])
    else:
        candidates = rated or events
    if candidates or unexplained:
        advice = "" if is_needed else " If every row is a like, say --rating_column=absent."
        return roles.only("rating", candidates, advice)
    if is_needed:
        raise DataError(
            f"the randomised rows need a rating or click column: they must show dislikes as well. {source.label} has "
            f"{source.names[:20]}. Add one, or name it with --rating_column."
        )
    return None


def _ratings(column: Column, positive_values: list[str] | None, is_log: bool) -> tuple[np.ndarray, Feedback]:
    if positive_values is not None:
        is_like = _says_any(column, positive_values, must_say_all=is_log)
        # A column of numbers that holds none of them has its own scale. The option is meant for another table.
        if is_like.any() or np.isnan(as_numbers(column)).any():
            column.refuse(column.equals(""), "empty values", "Fill them in or remove those rows.")
            return is_like.astype(np.float64), Feedback.YES_NO
    ratings = as_numbers(column)
    if np.isnan(ratings).all():
        _refuse_events(column)
    return checked_ratings(column, ratings), Feedback.YES_NO if holds_flags(column) else Feedback.NUMBERS


def _says_any(column: Column, values: list[str], must_say_all: bool) -> np.ndarray:
    """Which rows hold one of ``values``, in any letter case. One that the log never holds is a typing error."""
    codes, distinct = column.distinct()
    folded = distinct.to_pandas().str.casefold()
    for value in values if must_say_all else ():
        if not folded.eq(value.casefold()).any():
            found = distinct[:_MOST_EVENT_TYPES].to_pylist()
            raise DataError(
                f"'{column.name}' in {column.places.label} never says '{value}'.{suggestion(value, found)} "
                f"Its values are {', '.join(map(repr, found))}. Correct --positive_values."
            )
    return folded.isin([value.casefold() for value in values]).to_numpy()[codes]


def _refuse_events(column: Column) -> None:
    """A few kinds of text are likely events. Only the user knows which of them are likes."""
    events = column.texts.unique()[: _MOST_EVENT_TYPES + 1].to_pylist()
    if any(events) and len(events) <= _MOST_EVENT_TYPES:
        raise DataError(
            f"'{column.name}' in {column.places.label} holds non-numeric values: {', '.join(map(repr, events))}. Name "
            f"those that are likes, as in --positive_values={shlex.quote(max(events, key=len))}, or choose another "
            "--rating_column."
        )


def _refuse_returns(quantities: Column) -> None:
    """A purchase is a like, but a row that sold nothing or took something back is not plainly one."""
    remedy = (
        f"To count them as dislikes, say --rating_column={shlex.quote(quantities.name)} --positive_threshold=1. "
        "If every row is a like, say --rating_column=absent."
    )
    quantities.refuse(as_numbers(quantities) <= 0, "returns or zeros", remedy)


def _best_times(columns: list[Column], remarks: list[str]) -> tuple[str, np.ndarray] | None:
    """The best of the columns that are named like times. The user did not ask for them, so none is a reason to stop."""
    readable, faults = {}, []
    for column in columns:
        try:
            readable[column.name] = checked_times(column)
        except DataError as fault:
            faults.append(str(fault))
    if name := finest(readable):
        return name, readable[name]
    if readable:
        faults.append(f"{' and '.join(map(repr, readable))} could each be the time. Name one with --time_column.")
    remarks += [f"read without times: {fault}" for fault in faults]
    return None
