"""How large a table may be. Input past a limit is refused before it is read into memory."""

from recbole_lcdr.data.tables import MAX_ROWS
from recbole_lcdr.errors import DataError

MAX_COLUMNS = 1000
MAX_BYTES = 16 * 2**30
MAX_ROW_CHARACTERS = 2**20
MAX_ID_CHARACTERS = 1000


def check_row_count(n_rows: int, label: str) -> None:
    if n_rows > MAX_ROWS:
        raise DataError(
            f"{label} has more than the limit of {MAX_ROWS:,} rows. Keep its latest rows, or a sample of its users."
        )


def check_size(n_bytes: int, label: str) -> None:
    if n_bytes > MAX_BYTES:
        raise DataError(
            f"{label} is larger than the limit of {MAX_BYTES // 2**30} GiB unpacked. Export fewer rows or columns."
        )
