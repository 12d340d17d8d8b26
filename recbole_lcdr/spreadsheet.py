"""CSV output in which users' text stays text when a spreadsheet opens it."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recbole_lcdr.files import replacing


def csv_bytes(frame: pd.DataFrame, header: bool = True, defuse: bool = True, separator: str = ",") -> bytes:
    """UTF-8 CSV. With ``defuse``, a cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = []
    needs_quotes = False
    for column in pa.Table.from_pandas(frame, preserve_index=False).columns:
        column = column.combine_chunks()
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            column = column.dictionary_encode()
        if pa.types.is_dictionary(column.type):
            texts = column.dictionary.cast(pa.string())
            if defuse:
                texts = _defused(texts)
            needs_quotes |= bool(pc.any(pc.match_substring_regex(texts, f'[{separator}"\r\n]')).as_py())
            column = pa.DictionaryArray.from_arrays(column.indices, texts)
        columns.append(column)
    sink = pa.BufferOutputStream()
    if header:
        sink.write(frame.head(0).to_csv(index=False, sep=separator, lineterminator="\n").encode())
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if needs_quotes else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns, names=list(frame.columns)), sink, options)
    return sink.getvalue().to_pybytes()


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(csv_bytes(frame))


def _defused(texts: pa.Array) -> pa.Array:
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, r"^[=+\-@\t\r]"), pc.match_substring_regex(texts, r"^-\d+(\.\d+)?$")
    )
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
