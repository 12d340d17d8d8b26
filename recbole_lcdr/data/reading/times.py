"""Times as numbers that order the rows. Numbers stay as they are; dates become seconds since 1970."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from recbole_lcdr.data.cells import as_numbers, refuse_rows

_EPOCH = pd.Timestamp(0, tz="UTC")


def checked_times(column: pd.Series, label: str) -> pd.Series:
    texts = pa.array(column.cat.categories, pa.string())
    with suppress(pa.ArrowInvalid):
        numbers = texts.cast(pa.float64()).to_numpy()
        if np.isfinite(numbers).all():
            return pd.Series(numbers[column.cat.codes], column.index)
    numbers = as_numbers(column, label)
    readings = [numbers.to_numpy(), *(dates[column.cat.codes] for dates in _dates(column))]
    best = min(readings, key=lambda reading: np.isnan(reading).sum())
    remedy = "Write times as numbers or as in 2024-12-31 23:59:00."
    refuse_rows(column, np.isnan(best), label, "values that are not times", remedy)
    for other in readings:
        if not np.isnan(other).any():
            refuse_rows(column, other != best, label, "dates that could be day first or month first", remedy)
    return pd.Series(best, column.index)


def _dates(column: pd.Series) -> list[np.ndarray]:
    first = str(column.iloc[0])
    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(first, dayfirst=dayfirst) for dayfirst in (False, True)}
    formats = [
        "ISO8601",
        *(guess for guess in guesses if guess and not guess.startswith("%Y-") and "%Y/%d" not in guess),
    ]
    parsed = (pd.to_datetime(column.cat.categories, format=form, errors="coerce", utc=True) for form in formats)
    return [np.asarray((dates - _EPOCH).total_seconds()) for dates in parsed]
