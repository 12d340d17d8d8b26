"""The formats that a table may have, each read by its own library."""

import json
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from itertools import islice
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa

from recbole_lcdr.data.reading import limits
from recbole_lcdr.data.reading.delimited import delimited_part, first_lines
from recbole_lcdr.data.reading.layout import SAMPLE_ROWS, Hints, find_header
from recbole_lcdr.data.reading.part import Part, PartCells
from recbole_lcdr.data.reading.streams import File, arrow_buffer
from recbole_lcdr.data.reading.texts import text_of, texts_of_arrow, texts_of_series
from recbole_lcdr.errors import DataError


def file_parts(file: File, hints: Hints) -> list[Part]:
    """The file as one part, or a workbook as one for each sheet that is not empty."""
    if file.ending in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _sheet_parts(file, hints)
    if file.ending in (".parquet", ".pq"):
        part = _parquet_part(file, hints)
    elif file.ending in (".json", ".jsonl", ".ndjson"):
        part = _json_part(file, hints)
    else:
        part = delimited_part(file, hints)
    return [_with_partitions(part, file)]


def frame_part(frame: pd.DataFrame | pd.Series, label: str, hints: Hints) -> Part:
    """An index counts as columns if it has a name or several levels."""
    frame = frame.to_frame() if isinstance(frame, pd.Series) else frame
    index = frame.index
    levels = [
        level
        for level, name in enumerate(index.names)
        if (index.nlevels > 1 if name is None else name not in frame.columns)
    ]
    if levels:
        frame = frame.reset_index(levels)
    return Part.from_columns(label, frame.columns, len(frame), lambda at: texts_of_series(frame.iloc[:, at]), hints)


def _parquet_part(file: File, hints: Hints) -> Part:
    from pyarrow import parquet

    with file.open() as stream:
        metadata = parquet.read_metadata(stream)
    names = metadata.schema.to_arrow_schema().names

    def column(position: int) -> pa.ChunkedArray:
        with file.open() as stream:
            values = parquet.ParquetFile(stream, pre_buffer=False).read([names[position]], use_threads=False)
            return texts_of_arrow(values.column(0))

    return Part.from_columns(str(file), names, metadata.num_rows, column, hints)


def _json_part(file: File, hints: Hints) -> Part:
    """One object on each line, or one list of objects."""
    import pyarrow.json

    try:
        if first_lines(file, hints.encoding).lstrip().startswith("["):
            records = json.loads("".join(file.blocks(hints.encoding)))
            return frame_part(pd.DataFrame(records, dtype=object), str(file), hints)
        if not file.count_lines(hints.encoding):
            raise DataError(f"{file} is empty.")
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=8 * limits.MAX_ROW_CHARACTERS)
        table = pyarrow.json.read_json(arrow_buffer(file.blocks(hints.encoding)), options)
    except (ValueError, TypeError, RecursionError) as error:
        raise DataError(
            f"cannot read {file} as JSON: {str(error).rstrip('.')}. It must hold one object on each line, or one list "
            "of objects, and each key must keep one type: text or number."
        ) from None
    return Part.from_columns(str(file), table.column_names, len(table), lambda at: texts_of_arrow(table[at]), hints)


def _sheet_parts(file: File, hints: Hints) -> list[Part]:
    from python_calamine import CalamineError, CalamineWorkbook

    wanted = None if file.is_zipped else file.member
    try:
        with file.open() as stream:
            workbook = CalamineWorkbook.from_filelike(BytesIO(stream.read()))
        if wanted is not None and wanted not in workbook.sheet_names:
            raise DataError(f"{file.path} has no sheet '{wanted}'. Its sheets are {workbook.sheet_names}.")
        names = workbook.sheet_names if wanted is None else [wanted]
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except CalamineError as error:
        raise DataError(f"cannot read {file} as a workbook: {error}. Save its sheet as CSV.") from None
    parts = [
        _sheet_part(rows, f"{file}#{name}" if len(sheets) > 1 else str(file), hints)
        for name, rows in sheets.items()
        if any(text_of(cell) for row in rows for cell in row)
    ]
    if not parts:
        raise DataError(f"{file} is empty.")
    return parts


def _sheet_part(rows: Sequence[Sequence[object]], label: str, hints: Hints) -> Part:
    numbered = ((number, list(map(text_of, row))) for number, row in enumerate(rows, 1))
    layout = find_header(list(islice((row for row in numbered if any(row[1])), SAMPLE_ROWS)), hints)
    if len(layout.names) != len(rows[0]):
        raise DataError(f"{label} has {len(rows[0])} columns, but {len(layout.names)} were named. Name them all.")
    body = pd.DataFrame(rows[layout.n_lines_above :], columns=range(len(layout.names)), dtype=object)

    def read(positions: Sequence[int]) -> PartCells:
        numbers = np.arange(layout.n_lines_above + 1, len(rows) + 1, dtype=np.int32)
        return PartCells([texts_of_series(body[position]) for position in positions], numbers)

    return Part.from_layout(label, layout, hints, len(body), read)


def _with_partitions(part: Part, file: File) -> Part:
    """Spark and its kin move a column out of the files into the names of their folders: ``event=cart/``."""
    pairs = (folder.split("=", 1) for folder in file.inner_path.parent.parts if "=" in folder)
    constants = {name: unquote(value) for name, value in pairs if name not in part.names}
    if not constants:
        return part
    n_own, values = len(part.names), [value.replace("__HIVE_DEFAULT_PARTITION__", "") for value in constants.values()]

    def read(positions: Sequence[int]) -> PartCells:
        own_positions = [position for position in positions if position < n_own] or [0]
        cells = part.read(own_positions)
        columns = dict(zip(own_positions, cells.columns, strict=True))
        for position, value in enumerate(values, n_own):
            columns[position] = pa.chunked_array([pa.repeat(value, len(cells.row_numbers))])
        return PartCells([columns[position] for position in positions], cells.row_numbers)

    return replace(part, names=[*part.names, *constants], read=read)
