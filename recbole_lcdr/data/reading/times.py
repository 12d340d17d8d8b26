"""Times as numbers that order the rows. Numbers stay as they are; dates become seconds since 1970."""

import re
import warnings
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from recbole_lcdr.data.reading.column import Column
from recbole_lcdr.data.reading.numbers import as_numbers

_REMEDY = "Write times as numbers, or as in 2024-12-31 23:59:00."
_EPOCH = pd.Timestamp(0, tz="UTC")
# Below this a number could also be an hour, a weekday or a duration. 20240131 and all recent Unix times are above.
_LEAST_CERTAIN_TIME = 10**7
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")


def checked_times(column: Column) -> np.ndarray:
    """Every row's time. Dates with no time zone are taken as UTC, so that results do not depend on the machine."""
    first = column.texts[int(column.equals("").argmin())].as_py()
    if re.fullmatch(r"[-+]?(\d{1,3}([.,\s]\d{3})+|\d*)([.,]?\d+)?([eE][-+]?\d+)?", first):
        times = as_numbers(column)
        column.refuse(np.isnan(times), "values that are not times", _REMEDY)
        return times
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return column.texts.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy() / 1e6
    codes, distinct = column.distinct()
    readings = [_seconds(distinct.to_pandas(), form)[codes] for form in _formats(first)]
    best = min(readings, key=lambda reading: np.isnan(reading).sum())
    column.refuse(np.isnan(best), "values that are not times", _REMEDY)
    for other in readings:
        if not np.isnan(other).any():
            column.refuse(other != best, "dates that could be day first or month first", _REMEDY)
    return best


def finest(times: Mapping[str, np.ndarray]) -> str | None:
    """Of several columns of times, the one that tells most moments apart; None if no one is certainly a time."""
    if len(times) == 1:
        return next(iter(times))
    certain = [name for name in times if times[name].min() >= _LEAST_CERTAIN_TIME]
    return max(certain, key=lambda name: len(pd.unique(times[name])), default=None)


def _formats(example: str) -> list[str]:
    """The ways to read dates that are written like ``example``."""
    if numeric := re.match(r"\d\d?([-./])\d\d?\1(\d{4}|\d\d)\b(,? ?)", example):
        mark, year, gap = numeric[1], "%Y" if len(numeric[2]) == 4 else "%y", numeric[3]
        dates = [f"%d{mark}%m{mark}{year}", f"%m{mark}%d{mark}{year}"]
        if year == "%y":
            dates.append(f"%y{mark}%m{mark}%d")
        return [date + gap + clock for date in dates for clock in (_CLOCKS if gap else [""])]
    with warnings.catch_warnings(action="ignore"):  # It warns when it finds the day first.
        guess = guess_datetime_format(example)
    return ["ISO8601", *([guess] if guess else [])]


def _seconds(texts: pd.Series, form: str) -> np.ndarray:
    dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return (dates.dt.as_unit("us") - _EPOCH.as_unit("us")).dt.total_seconds().to_numpy()
