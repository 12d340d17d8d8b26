"""The formats that a table may have, each read by its own library."""

import json
import re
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
from recbole_lcdr.data.reading.layout import SAMPLE_ROWS, Hints, Layout, NumberedRow, find_header
from recbole_lcdr.data.reading.part import Part, PartCells
from recbole_lcdr.data.reading.streams import File
from recbole_lcdr.data.reading.texts import text_of, texts_of_arrow, texts_of_series
from recbole_lcdr.errors import DataError

_Sheet = Sequence[Sequence[object]]


def file_parts(file: File, hints: Hints) -> list[Part]:
    """The file as one part, or a workbook as one for each sheet that holds a table."""
    if file.ending in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _sheet_parts(file, hints)
    if file.ending in (".parquet", ".pq"):
        part = _parquet_part(file, hints)
    elif file.ending in (".json", ".jsonl", ".ndjson") or first_lines(file, hints.encoding).startswith('{"'):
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
    try:
        if first_lines(file, hints.encoding).lstrip().startswith("["):
            records = json.loads("".join(file.blocks(hints.encoding)))
            return frame_part(pd.DataFrame(records, dtype=object), str(file), hints)
        table = _json_lines(file, hints.encoding)
    except (ValueError, TypeError, RecursionError) as error:
        raise DataError(
            f"cannot read {file} as JSON: {_counted_from_one(error)}. It must hold one object on each line, or one "
            "list of objects, and each key must keep one type: text or number."
        ) from None
    return Part.from_columns(str(file), table.column_names, len(table), lambda at: texts_of_arrow(table[at]), hints)


def _json_lines(file: File, encoding: str) -> pa.Table:
    from pyarrow import json as arrow_json

    if not file.count_lines(encoding):
        raise DataError(f"{file} is empty.")
    # A copy that Arrow owns: its threads can outlive a read, and abort if they free a Python object at exit.
    copy = pa.BufferOutputStream()
    for text in file.blocks(encoding):
        copy.write(text.encode())
    content = copy.getvalue()
    options = arrow_json.ReadOptions(use_threads=False, block_size=8 * limits.MAX_ROW_CHARACTERS)
    table = arrow_json.read_json(pa.BufferReader(content), options)
    # Arrow makes a date of any text that looks like one, but it may be an id.
    if dates := [(field.name, pa.string()) for field in table.schema if pa.types.is_timestamp(field.type)]:
        as_text = arrow_json.ParseOptions(explicit_schema=pa.schema(dates))
        table = arrow_json.read_json(pa.BufferReader(content), options, as_text).select(table.column_names)
    return table


def _counted_from_one(error: Exception) -> str:
    return re.sub(r"\.? in row (\d+)$", lambda found: f" in object {int(found[1]) + 1}", str(error).rstrip("."))


def _sheet_parts(file: File, hints: Hints) -> list[Part]:
    sheets = _sheets(file)
    layouts = {name: find_header(rows, hints) for name, cells in sheets.items() if (rows := _first_rows(cells))}
    if not layouts:
        raise DataError(f"{file} is empty.")
    # A sheet of notes names no needed column, and is not as wide as one that does.
    widths = {len(sheets[name][0]) for name, layout in layouts.items() if hints.count_named(layout.names)}
    notes = [name for name in layouts if widths and len(sheets[name][0]) not in widths]
    first, *others = [
        _sheet_part(sheets[name], layout, f"{file}#{name}" if len(sheets) > 1 else str(file), hints)
        for name, layout in layouts.items()
        if name not in notes
    ]
    return [replace(first, remarks=[*first.remarks, *(f"sheet not read: '{name}'" for name in notes)]), *others]


def _sheets(file: File) -> dict[str, _Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    wanted = None if file.is_zipped else file.member
    try:
        with file.open() as stream:
            workbook = CalamineWorkbook.from_filelike(BytesIO(stream.read()))
        if wanted is not None and wanted not in workbook.sheet_names:
            raise DataError(f"{file.path} has no sheet '{wanted}'. Its sheets are {workbook.sheet_names}.")
        return {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in (workbook.sheet_names if wanted is None else [wanted])
        }
    except CalamineError as error:
        raise DataError(f"cannot read {file} as a workbook: {error}. Save its sheet as CSV.") from None


def _first_rows(sheet: _Sheet) -> list[NumberedRow]:
    rows = ((number, list(map(text_of, cells))) for number, cells in enumerate(sheet, 1))
    return list(islice(((number, cells) for number, cells in rows if any(cells)), SAMPLE_ROWS))


def _sheet_part(sheet: _Sheet, layout: Layout, label: str, hints: Hints) -> Part:
    width = len(sheet[0])
    if len(layout.names) != width:
        raise DataError(f"{label} has {width} columns, but {len(layout.names)} were named. Name them all.")
    body = pd.DataFrame(sheet[layout.n_lines_above :], columns=range(width), dtype=object)

    def read(positions: Sequence[int]) -> PartCells:
        numbers = np.arange(layout.n_lines_above + 1, len(sheet) + 1, dtype=np.int32)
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
