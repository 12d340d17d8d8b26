"""From columns of text to checked ids and numbers."""

import numpy as np
import pandas as pd

from recbole_lcdr.errors import DataError

MAX_ID_LENGTH = 1000
_WORDS = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def checked_ids(column: pd.Series, label: str) -> pd.Series:
    refuse_rows(column, column == "", label, "empty ids", "Fill them in or remove those rows.")
    too_long = (column.cat.categories.str.len() > MAX_ID_LENGTH)[column.cat.codes]
    refuse_rows(column, too_long, label, f"ids over {MAX_ID_LENGTH:,} characters", "Look for an unclosed quote.")
    return column


def as_numbers(column: pd.Series, label: str) -> pd.Series:
    """Floats from categories of text, with NaN for what is no number. Reads decimal commas, true/false and yes/no."""
    texts = pd.Series(column.cat.categories).str.lower().str.replace("−", "-").replace(_WORDS)
    numbers = pd.to_numeric(texts.str.replace(r"^([-+]?\d*),(\d+)$", r"\1.\2", regex=True), errors="coerce")
    numbers = numbers.to_numpy(dtype=np.float64, na_value=np.nan)
    has_comma = texts.str.contains(",").to_numpy() & ~np.isnan(numbers)
    like_thousands = texts.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}").to_numpy()
    if like_thousands[has_comma].all():
        remedy = "The comma may mark decimals or thousands: write them with a decimal point and no grouping."
        refuse_rows(column, like_thousands[column.cat.codes], label, "ambiguous numbers", remedy)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)[column.cat.codes], column.index, name=column.name)


def checked_ratings(column: pd.Series, label: str) -> pd.Series:
    ratings = as_numbers(column, label)
    remedy = "Fix them, remove those rows or choose another rating column."
    refuse_rows(column, ratings.isna(), label, "empty or non-numeric values", remedy)
    return ratings


def checked_propensities(column: pd.Series, label: str) -> pd.Series:
    chances = as_numbers(column, label)
    remedy = "A propensity is the chance that the item was shown: above 0 and at most 1."
    refuse_rows(column, ~((chances > 0) & (chances <= 1)), label, "values that are not propensities", remedy)
    return chances


def refuse_rows(column: pd.Series, is_bad: pd.Series | np.ndarray, label: str, fault: str, remedy: str) -> None:
    bad = column[np.asarray(is_bad)]
    if len(bad):
        first = f"first: {str(bad.iloc[0])[:60]!r}, row {bad.index[0]}"
        raise DataError(f"{label} has {len(bad):,} {fault} in '{column.name}' ({first}). {remedy}")
