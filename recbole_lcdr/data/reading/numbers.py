"""From columns of text to checked numbers."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from recbole_lcdr.data.reading.column import Column

_FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_THOUSANDS = r"[-+]?[1-9]\d{0,2}%s\d{3}"


def as_numbers(column: Column) -> np.ndarray:
    """Floats, with NaN for what is no finite number. Reads decimal commas, grouping, true/false and yes/no."""
    with suppress(pa.ArrowInvalid):
        return _finite(column.texts.cast(pa.float64()).to_numpy())
    codes, distinct = column.distinct()
    texts = distinct.to_pandas().str.normalize("NFKC").str.lower().str.replace("−", "-").replace(_FLAGS)
    texts = _ungrouped(texts)
    numbers = _parsed(texts.str.replace(r"^([-+]?\d*),(\d+)$", r"\1.\2", regex=True))
    has_comma = texts.str.contains(",").to_numpy(bool) & ~np.isnan(numbers)
    if has_comma.any():
        comma_may_group = texts.str.fullmatch(_THOUSANDS % ",").to_numpy(bool)
        point_may_group = texts.str.fullmatch(_THOUSANDS % r"\.").to_numpy(bool)
        # One number such as 4,5 shows that commas mark decimals, and then 1.234 is the doubtful one.
        is_doubtful = comma_may_group if comma_may_group[has_comma].all() else point_may_group
        remedy = "The mark may set off decimals or thousands: write them with a decimal point and no grouping."
        column.refuse(is_doubtful[codes], "ambiguous numbers", remedy)
    return numbers[codes]


def holds_flags(column: Column) -> bool:
    """Whether every cell says true, false, yes or no."""
    return column.texts[0].as_py().lower() in _FLAGS and bool(column.matches("|".join(_FLAGS)).all())


def checked_ratings(column: Column, ratings: np.ndarray) -> np.ndarray:
    """``ratings``, which are the column as numbers, if none is missing."""
    remedy = "Fix them, remove those rows or choose another rating column."
    column.refuse(np.isnan(ratings), "empty or non-numeric values", remedy)
    return ratings


def checked_propensities(column: Column, way_out: str) -> np.ndarray:
    """``way_out`` is the setting that leaves the column unread."""
    chances = as_numbers(column)
    remedy = f"Each is the chance that its row was shown: above 0 and at most 1. To ignore them, say {way_out}."
    column.refuse(~((chances > 0) & (chances <= 1)), "values that are not propensities", remedy)
    return chances


def _ungrouped(texts: pd.Series) -> pd.Series:
    """Without thousands marks, if a number such as 1,234.5 or 1.234.567 shows beyond doubt which mark that is."""
    for mark, decimal_marks in ((",", "."), (".", ","), (" ", ".,")):
        marked = texts[texts.str.contains(mark, regex=False)]
        is_grouped = (
            len(marked) > 0
            and marked.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal_marks}]\d+)?").all()
        )
        if is_grouped and (mark == " " or not marked.str.fullmatch(_THOUSANDS % f"[{mark}]").all()):
            return texts.str.replace(mark, "", regex=False)
    return texts


def _parsed(texts: pd.Series) -> np.ndarray:
    is_number = texts.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
    return _finite(pa.array(texts.where(is_number, "nan"), pa.string()).cast(pa.float64()).to_numpy())


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(numbers), np.nan, numbers) if np.isinf(numbers).any() else numbers
