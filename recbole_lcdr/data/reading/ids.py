"""Ids are text. The one exception: in a column of whole numbers, 501.0 is 501."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recbole_lcdr.data.reading.column import LIST_MARK, Column
from recbole_lcdr.data.reading.limits import MAX_ID_CHARACTERS

_WHOLE = r"^(-?\d+)(?:\.0+)?$"
_SCIENTIFIC = r"^\d(?:[.,](?P<decimals>\d+))?[eE]\+(?P<exponent>\d{1,3})$"
# Floats hold every whole number of 15 digits, and not all of 16.
_LARGEST_EXACT = 2**53
ROUNDED_REMEDY = "A spreadsheet or a float has cut their digits, so different ids may look alike. Export them as text."


def literal_ids(column: Column) -> pd.Categorical:
    """The ids exactly as they are written."""
    codes, texts = column.distinct()
    remedy = "Fill them in or remove those rows."
    column.refuse(_flags(pc.equal(texts, ""))[codes], "empty ids", remedy)
    is_long = _flags(pc.greater(pc.utf8_length(texts), MAX_ID_CHARACTERS))
    column.refuse(is_long[codes], f"ids over {MAX_ID_CHARACTERS:,} characters", "Look for an unclosed quote.")
    return pd.Categorical.from_codes(codes, pd.Index(texts.to_pandas(), dtype=str), validate=False)


def checked_ids(column: Column, known: pd.Index | None = None) -> pd.Categorical:
    """The ids of a user's table, spelt as in ``known``: those of the log or of a model."""
    ids = literal_ids(column)
    texts = pa.array(ids.categories, pa.string())
    for mark, fault, remedy in (
        (r"[\r\n\x00]", "ids with a line break or a NUL", "Look for an unclosed quote, or remove the character."),
        (LIST_MARK, "lists in place of ids", "Give each id a row of its own, as DataFrame.explode does."),
    ):
        column.refuse(_flags(pc.match_substring_regex(texts, mark))[ids.codes], fault, remedy)
    column.refuse(is_rounded(texts)[ids.codes], "ids that were rounded", ROUNDED_REMEDY)
    spelt = respelt(texts, known)
    if spelt is texts:
        return ids
    merged = spelt.dictionary_encode()
    categories = pd.Index(merged.dictionary.to_pandas(), dtype=str)
    return pd.Categorical.from_codes(merged.indices.to_numpy()[ids.codes], categories, validate=False)


def near_twins(ids: pd.Index) -> list[str]:
    """The ids that differ from an earlier one only in letter case, Unicode form or a final full stop."""
    folded = pc.utf8_lower(pc.utf8_normalize(pa.array(ids, pa.string()), "NFKD"))
    return ids[pc.utf8_rtrim(folded, ".").to_pandas().duplicated().to_numpy()].tolist()


def is_rounded(texts: pa.Array) -> np.ndarray:
    """Which ids went through a float too short for them: 9.78E+12, or 1234567890123456768.0."""
    is_scientific = _flags(pc.match_substring_regex(texts, _SCIENTIFIC))
    is_float = is_scientific | _flags(pc.match_substring_regex(texts, r"^\d+\.0+$"))
    rounded = np.zeros(len(texts), bool)
    if is_float.any():
        rounded[is_float] = _floats(texts.filter(is_float)) >= _LARGEST_EXACT
        decimals, exponents = pc.extract_regex(texts.filter(is_scientific), _SCIENTIFIC).flatten()
        rounded[is_scientific] |= _flags(pc.less(pc.utf8_length(decimals), exponents.cast(pa.int32())))
    return rounded


def respelt(texts: pa.Array, known: pd.Index | None) -> pa.Array:
    """``texts`` with each whole number in one spelling, if the ids are whole numbers; else ``texts`` itself."""
    has_known = known is not None and len(known) > 0
    known_have_points = has_known and "." in known[0]  # type: ignore[index]
    if not known_have_points and not pc.any(pc.match_substring(texts, ".")).as_py():
        return texts
    plain = _without_exponents(texts)
    deciding = pa.array(known, pa.string()) if has_known else plain
    if not pc.all(pc.match_substring_regex(deciding, _WHOLE)).as_py():
        return texts
    whole = pc.replace_substring_regex(plain, _WHOLE, r"\1")
    if not has_known:
        return whole
    # Atomic files, and what was made from them, may have the point in their ids.
    with_point = pc.binary_join_element_wise(whole, ".0", "")
    fallback = pc.if_else(pc.is_in(with_point, deciding), with_point, whole)
    return pc.if_else(pc.is_in(texts, deciding), texts, fallback)


def _without_exponents(texts: pa.Array) -> pa.Array:
    """NumPy's ``savetxt`` writes 501 as 5.010000000000000000e+02."""
    is_scientific = _flags(pc.match_substring_regex(texts, _SCIENTIFIC))
    numbers = _floats(texts.filter(is_scientific))
    if not is_scientific.any() or (numbers != np.round(numbers)).any() or numbers.max() >= _LARGEST_EXACT:
        return texts
    return pc.replace_with_mask(texts, is_scientific, pa.array(numbers.astype(np.int64)).cast(pa.string()))


def _floats(texts: pa.Array) -> np.ndarray:
    return pc.replace_substring(texts, ",", ".").cast(pa.float64()).to_numpy()


def _flags(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)
