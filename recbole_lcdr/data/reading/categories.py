"""Cells that hold a category, or several tags."""

import re

import pandas as pd

from recbole_lcdr.data.reading.column import LIST_MARK
from recbole_lcdr.data.reading.names import plain_name

_TAG_NAMES = {"tag", "tags", "genre", "genres", "categories", "keywords", "labels", "topics", "interests"}
_PRINTED_LIST = r"\[.*\]|\{.*\}|\(['\"].*\)"


def certain_tag_marks(cells: pd.Series, name: str = "") -> str:
    """The characters that separate tags, if the distinct ``cells`` plainly hold lists; else empty."""
    filled = cells[cells != ""]
    if filled.str.contains(LIST_MARK).any():
        return LIST_MARK
    if len(filled) and filled.str.fullmatch(_PRINTED_LIST).all():
        return ","
    marks = "|;," if plain_name(name) in _TAG_NAMES else "|"
    return next((mark for mark in marks if filled.str.contains(mark, regex=False).any()), "")


def likely_tag_marks(cells: pd.Series) -> str:
    """A comma or semicolon, if the distinct ``cells`` are combinations of no more tags than there are cells."""
    filled = cells[cells != ""]
    for mark in ";,":
        if filled.str.contains(mark).any() and split_tags(filled, mark).nunique() <= len(filled):
            return mark
    return ""


def split_tags(cells: pd.Series, marks: str) -> pd.Series:
    """One entry for each tag, indexed like its cell."""
    is_printed = cells.str.fullmatch(_PRINTED_LIST)
    # NumPy prints the members of a list with no commas between them.
    members = (
        cells.str[1:-1].str.replace(r"'\s+'", "','", regex=True).str.replace(r"['\"]?,\s*['\"]?", marks[0], regex=True)
    )
    cells = cells.mask(is_printed, members.str.strip("'\" "))
    tags = cells.str.split(f"[{re.escape(marks)}]", regex=True).explode().astype(str).str.strip()
    return tags[tags != ""]


def gathered(tags: pd.Series, n_cells: int) -> pd.Series:
    """A tuple of tags for each cell. Atomic files separate tags by spaces, so theirs become underscores."""
    cells: list[dict[str, None]] = [{} for _ in range(n_cells)]
    for position, tag in zip(tags.index.tolist(), tags.str.replace(r"\s+", "_", regex=True).tolist(), strict=True):
        cells[position][tag] = None
    return pd.Series(list(map(tuple, cells)), dtype=object)


def spelt_alike(texts: pd.Series, known: pd.Series) -> pd.Series:
    """Each text as the first of ``known`` that is typed alike, or as it is if there is none."""
    known, distinct = known.drop_duplicates(), texts.drop_duplicates()
    spellings = _folded(distinct).map(known.groupby(_folded(known).to_numpy()).first()).fillna(distinct)
    return texts.map(spellings.set_axis(distinct)).astype(str)


def _folded(texts: pd.Series) -> pd.Series:
    """Without what differs from typist to typist: letter case, Unicode form, spacing, and a final '.' or '.0'."""
    plain = texts.str.normalize("NFKC").str.casefold().str.replace(r"[\s_]+", " ", regex=True)
    return plain.str.replace(r"^(\d+)\.0+$", r"\1", regex=True).str.rstrip(".")
