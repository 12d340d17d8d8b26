"""From the typed values of DataFrames, Parquet, JSON and workbooks to text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recbole_lcdr.data.reading.column import LIST_MARK

_SLICE_ROWS = 2**20  # One Arrow array holds at most 2 GiB of text.


def text_of(value: object) -> str:
    """One value as text. 7.0 is '7', because pandas makes floats of whole numbers that have gaps."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict):
        return text_of([f"{key}: {text_of(member)}" for key, member in value.items()])
    if isinstance(value, list | tuple | set | np.ndarray):
        members = sorted(value, key=str) if isinstance(value, set) else value
        return "".join(text_of(member) + LIST_MARK for member in members)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        limits = np.finfo(type(value))
        if abs(float(value)) >= 2.0 ** (limits.nmant + 1):
            # Too large to be exact. Showing only the sure digits lets the check of ids see that.
            return f"{value:.{limits.precision}e}"
        return str(int(value) if value.is_integer() else value)
    return str(value)


def texts_of_series(values: pd.Series) -> pa.ChunkedArray:
    if values.dtype == object and pd.api.types.infer_dtype(values) != "string":
        return _one_by_one(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.cat.codes.to_numpy()
        texts = texts_of_series(values.cat.categories.to_series())
        return texts.take(pa.array(codes, mask=codes < 0)).fill_null("")
    if isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype | pd.SparseDtype) or values.dtype.kind == "c":
        return _one_by_one(values)
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_convert(None)
    converted = pa.array(values, from_pandas=True)
    return texts_of_arrow(converted if isinstance(converted, pa.ChunkedArray) else pa.chunked_array([converted]))


def texts_of_arrow(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if len(values) > _SLICE_ROWS:
        slices = (texts_of_arrow(values[start : start + _SLICE_ROWS]) for start in range(0, len(values), _SLICE_ROWS))
        return pa.chunked_array([chunk for texts in slices for chunk in texts.chunks])
    kind = values.type
    if pa.types.is_dictionary(kind):
        return texts_of_arrow(values.cast(kind.value_type))
    if pa.types.is_floating(kind):
        return _texts_of_floats(values)
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind):
        return _one_by_one(values.to_pylist())
    if pa.types.is_timestamp(kind):
        values = values.cast(pa.timestamp(kind.unit))  # In UTC, so that no table of time zones is needed.
    return pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")


def _texts_of_floats(values: pa.ChunkedArray) -> pa.ChunkedArray:
    numbers = values.to_numpy()
    is_gap = np.isnan(numbers)
    if (np.abs(numbers) >= 2.0 ** (np.finfo(numbers.dtype).nmant + 1)).any():
        return _one_by_one(numbers)
    is_whole = numbers == np.round(numbers)
    texts = pa.array(np.where(is_whole, numbers, 0).astype(np.int64), mask=is_gap).cast(pa.string())
    if not (is_whole | is_gap).all():
        fractions = pa.array(numbers.astype(np.promote_types(numbers.dtype, np.float32)), mask=is_gap)
        texts = pc.if_else(is_whole, texts, fractions.cast(pa.string()))
    return pa.chunked_array([texts.fill_null("")])


def _one_by_one(values: pd.Series | np.ndarray | list[object]) -> pa.ChunkedArray:
    """For mixed and nested values, which no array operation handles."""
    return pa.chunked_array([list(map(text_of, values))], pa.string())
