"""Reading tables as people save them. Every cell arrives as text; the index is the row's line number."""

import atexit
import csv
import io
import lzma
import os
import re
import time
import weakref
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recbole_lcdr.data.tables import MAX_ROWS
from recbole_lcdr.errors import DataError

MAX_BYTES = 16 * 2**30
MAX_COLUMNS = 1000
_SAMPLE_CHARACTERS = 2**17
_SAMPLE_LINES = 60
_lent_to_arrow: weakref.WeakSet[Any] = weakref.WeakSet()


@atexit.register
def _wait_for_arrow() -> None:
    """After a failed read, Arrow's threads may still hold Python objects. Freeing one during shutdown aborts."""
    deadline = time.monotonic() + 0.5
    while _lent_to_arrow and time.monotonic() < deadline:
        time.sleep(0.01)


def plain_name(name: object) -> str:
    """A column name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name).strip()


class TableSource:
    """A file or DataFrame whose header is known and whose columns can be read.

    Args:
        source: A path or a DataFrame.
        role: What to call a DataFrame in messages.
        expected: Plain names, one of which the header is likely to hold. They tell the header from a title.
    """

    def __init__(self, source: Any, role: str, expected: Collection[str], encoding: str) -> None:
        self.encoding = encoding
        if isinstance(source, pd.DataFrame):
            self.label, self._read = f"the {role} DataFrame", self._read_frame
            self._frame = source.reset_index() if source.index.name not in (None, *source.columns) else source
            self.names = [str(name).strip() for name in self._frame.columns]
        elif isinstance(source, str | os.PathLike):
            self.path = Path(source).expanduser()
            self.label = str(self.path)
            with explaining_failures(self.path, encoding):
                self._inspect_file(expected)
        else:
            raise DataError(f"{role} must be a file path or a DataFrame, not {type(source).__name__}.")
        if len(self.names) > MAX_COLUMNS:
            raise DataError(f"{self.label} has {len(self.names):,} columns; the limit is {MAX_COLUMNS:,}.")

    def read(self, names: Sequence[str]) -> pd.DataFrame:
        """The named columns as categories of trimmed text, without rows in which all of them are empty."""
        for name in names:
            if self.names.count(name) > 1:
                raise DataError(f"{self.label} has more than one column called '{name}'. Rename or remove one.")
        frame = self._read([self.names.index(name) for name in names]).set_axis(list(names), axis=1)
        filled = np.logical_or.reduce([(frame[name] != "").to_numpy() for name in names])
        return frame if filled.all() else frame[filled]

    def _inspect_file(self, expected: Collection[str]) -> None:
        if self.path.suffix.lower() in (".xls", ".xlsx", ".ods"):
            raise DataError(f"{self.path} is a workbook. Save its sheet as CSV.")
        if self.path.suffix.lower() in (".parquet", ".pq"):
            from pyarrow import parquet

            self._parquet, self._read = parquet.ParquetFile(self.path), self._read_parquet
            self.names = [name.strip() for name in self._parquet.schema_arrow.names]
            _check_row_count(self._parquet.metadata.num_rows, self.path)
            return
        with open_bytes(self.path) as stream:
            sample = io.TextIOWrapper(stream, self.encoding).read(_SAMPLE_CHARACTERS).removeprefix("\ufeff")
        if "\0" in sample:
            raise UnicodeError
        self._read = self._read_text
        self._separator, self._lines_before_rows, self.names = _layout(sample, expected, self.path)

    def _read_text(self, positions: list[int]) -> pd.DataFrame:
        return read_columns(
            self.path, self.encoding, self._separator, self._lines_before_rows, len(self.names), positions
        )

    def _read_parquet(self, positions: list[int]) -> pd.DataFrame:
        with explaining_failures(self.path, self.encoding):
            table = self._parquet.read([self._parquet.schema_arrow.names[position] for position in positions])
        return _text_frame([column.to_pandas() for column in table.columns], self.label)

    def _read_frame(self, positions: list[int]) -> pd.DataFrame:
        _check_row_count(len(self._frame), self.label)
        return _text_frame([self._frame.iloc[:, position] for position in positions], self.label)


def read_columns(
    path: Path, encoding: str, separator: str, skipped_lines: int, width: int, positions: Sequence[int]
) -> pd.DataFrame:
    """Columns of a delimited file of known layout, as categories of trimmed text."""
    ragged = []

    def on_ragged_row(row: Any) -> str:
        if not row.text.strip(f' \t"\x1a{separator}'):
            return "skip"
        ragged.append(row)
        return "error"

    wanted = [str(position) for position in positions]
    with explaining_failures(path, encoding), open_bytes(path) as stream:
        _lent_to_arrow.update([stream, on_ragged_row])
        try:
            reader = pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=[str(position) for position in range(width)],
                    skip_rows=skipped_lines,
                    encoding=encoding,
                    block_size=2**22,
                    use_threads=False,  # Row numbers in errors need one thread.
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_ragged_row,
                ),
                pyarrow.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())),
            )
            batches, n_rows = [], 0
            for batch in reader:
                batches.append(batch)
                n_rows += len(batch)
                _check_row_count(n_rows, path)
        except pa.ArrowInvalid as error:
            if ragged:
                raise DataError(
                    f"{path}, row {ragged[0].number}: {ragged[0].actual_columns} cells where the header has {width} "
                    f"({ragged[0].text[:80]!r}). Fix the row, and put quotes around cells that hold {separator!r}."
                ) from None
            if "UTF8" in str(error):
                raise UnicodeError from None
            if "Empty CSV" in str(error) or "Could not skip" in str(error):
                raise DataError(f"{path} has a header but no rows.") from None
            raise
    table = pa.Table.from_batches(batches, reader.schema)
    frame = pd.DataFrame({name: _categories(table[name], unquote=True) for name in wanted})
    return frame.set_axis(frame.index + skipped_lines + 1)


def as_text(values: pd.Series) -> pd.Categorical:
    """Any column as trimmed text. Gaps become empty, and 7.0 becomes '7' because pandas makes floats of gappy ints."""
    codes, distinct = pd.factorize(values)
    if pd.api.types.is_integer_dtype(distinct.dtype):
        texts = pa.array(np.asarray(distinct)).cast(pa.string())
    else:
        whole = lambda value: isinstance(value, float | np.floating) and float(value).is_integer()  # noqa: E731
        texts = pa.array([str(int(value) if whole(value) else value) for value in distinct.tolist()], pa.string())
    return _categories(pa.chunked_array([texts, pa.array([""])])).take(np.where(codes < 0, len(texts), codes))


def open_bytes(path: Path) -> Any:
    """A binary stream, decompressed according to the file's ending."""
    from fsspec.compression import compr
    from fsspec.utils import infer_compression

    if path.stat().st_size > MAX_BYTES:
        raise DataError(f"{path} is larger than the limit of {MAX_BYTES // 2**30} GiB.")

    @contextmanager
    def opened() -> Iterator[IO[bytes]]:
        with path.open("rb") as raw:
            yield compr[infer_compression(path.name.lower())](raw, mode="r" if path.suffix.lower() == ".zip" else "rb")

    return pa.input_stream(path) if path.suffix == ".zst" else opened()


@contextmanager
def explaining_failures(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise DataError(
            f"{path} is not {encoding} text. Name its encoding, for example --encoding=cp1252 or --encoding=utf-16."
        ) from None
    except (OSError, EOFError, pa.ArrowException, csv.Error, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DataError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def _layout(sample: str, expected: Collection[str], path: Path) -> tuple[str, int, list[str]]:
    """The separator, the number of lines up to and including the header, and the column names."""
    from clevercsv import Detector

    lines = sample.split("\n")[: -1 if len(sample) >= _SAMPLE_CHARACTERS - 1 else None]
    filled = [line for line in lines if line.strip(' \t,;|"')][:_SAMPLE_LINES]
    if not filled:
        raise DataError(f"{path} is empty, or its first line is longer than {_SAMPLE_CHARACTERS:,} characters.")
    dialect = Detector().detect("\n".join(filled), delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader if "".join(row).strip()]
    width = Counter(len(row) for row, _ in reversed(rows)).most_common(1)[0][0]

    def likeness(candidate: tuple[list[str], int]) -> tuple[int, bool]:
        cells = [cell for cell in candidate[0] if cell]
        return min(2, sum(plain_name(cell) in expected for cell in cells)), 2 * len(cells) > width

    names, line_number = max(rows[:_SAMPLE_LINES], key=likeness)
    return separator, line_number, names + [""] * (width - len(names))


def _categories(texts: pa.ChunkedArray, unquote: bool = False) -> pd.Categorical:
    raw = texts.dictionary_encode().combine_chunks()
    distinct = raw.dictionary
    if unquote:  # Arrow takes a quote that follows a space as text.
        inner = pc.extract_regex(distinct, r'^ +"(?P<inner>.*)"\s*$').flatten()[0]
        distinct = pc.coalesce(pc.replace_substring(inner, '""', '"'), distinct)
    clean = pc.utf8_trim_whitespace(distinct).dictionary_encode()
    codes = clean.indices.to_numpy()[raw.indices.to_numpy()]
    return pd.Categorical.from_codes(codes, pd.Index(clean.dictionary.to_pandas(), dtype=str))


def _text_frame(columns: list[pd.Series], label: str) -> pd.DataFrame:
    try:
        frame = pd.DataFrame({position: as_text(column) for position, column in enumerate(columns)})
    except TypeError:
        raise DataError(f"{label} has a column of lists or other containers. Leave it out with skip_columns.") from None
    return frame.set_axis(frame.index + 1)


def _check_row_count(n_rows: int, label: object) -> None:
    if n_rows > MAX_ROWS:
        raise DataError(f"{label} has more than the limit of {MAX_ROWS:,} rows.")
