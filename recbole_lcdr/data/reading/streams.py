"""One file, on disk or in a zip, as bytes or as text."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

import pyarrow as pa

from recbole_lcdr.data.reading import limits
from recbole_lcdr.errors import DataError

_BLOCK_CHARACTERS = 2**20
_DECOMPRESSORS: dict[str, Callable[..., object]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".lzma": lzma.open,
    ".zst": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}
# UTF-32's mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8-sig",
}
_READ_FAILURES = (OSError, EOFError, NotImplementedError, pa.ArrowException, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class File:
    """A file to read.

    Attributes:
        path: The file on disk.
        member: If that is a zip, the file in it; if it is a workbook, the one sheet that is wanted.
        root: The folder that the user named, if it was a folder.
    """

    path: Path
    member: str | None = None
    root: Path | None = None

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path}#{self.member}"

    @property
    def is_zipped(self) -> bool:
        return self.member is not None and self.path.suffix.lower() == ".zip"

    @property
    def inner_path(self) -> PurePath:
        """Its path within the zip or folder that the user named, else its name."""
        if self.is_zipped:
            return PurePosixPath(str(self.member))
        return self.path.relative_to(self.root or self.path.parent)

    @property
    def ending(self) -> str:
        """The ending that names its format: ``.csv`` for ``LOG.CSV.gz``."""
        name = PurePath(self.inner_path.name.lower())
        return PurePath(name.stem).suffix if name.suffix in _DECOMPRESSORS else name.suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes, decompressed. Failures inside the block become errors that name the file."""
        try:
            with ExitStack() as stack:
                stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
                if self.is_zipped:
                    stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(stream)).open(str(self.member)))
                if decompress := _DECOMPRESSORS.get(self.inner_path.suffix.lower()):
                    stream = stack.enter_context(decompress(stream))  # type: ignore[arg-type]
                yield stream
        except MemoryError:
            raise  # Arrow's is also an ArrowException, but the file is not at fault.
        except (*_READ_FAILURES, zipfile.BadZipFile) as error:
            reason = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise DataError(f"cannot read {self}: {reason}.") from None

    def blocks(self, encoding: str, size: int = _BLOCK_CHARACTERS) -> Generator[str, None, None]:
        """Its text in pieces of whole lines, each ending in a line feed. A byte-order mark overrules ``encoding``."""
        with self.open() as stream:
            start = stream.read(4)
        encoding = next((name for marks, name in _BYTE_ORDER_MARKS.items() if start.startswith(marks)), encoding)
        try:
            with self.open() as stream, io.TextIOWrapper(stream, encoding) as text:
                while block := text.read(size):
                    rest_of_line = "" if block.endswith("\n") else text.readline(limits.MAX_ROW_CHARACTERS)
                    if len(rest_of_line) == limits.MAX_ROW_CHARACTERS:
                        raise DataError(f"{self} has a line over the limit of {len(rest_of_line):,} characters.")
                    # Files that were joined end to end have byte-order marks in the middle.
                    yield (block + rest_of_line).replace("\ufeff", "").removesuffix("\n") + "\n"
        except (UnicodeError, LookupError):
            raise DataError(
                f"{self} is not {encoding} text. Name its encoding, for example --encoding=cp1252, or save it as UTF-8."
            ) from None

    def count_lines(self, encoding: str) -> int:
        """Look through the text in constant memory, so that a file past a limit, or a binary one, is refused first."""
        n_lines = n_characters = 0
        for block in self.blocks(encoding):
            if (position := block.find("\0")) >= 0:
                line = n_lines + block.count("\n", 0, position) + 1
                raise DataError(
                    f"{self} is not plain text: line {line} holds a NUL character. If it is UTF-16, say "
                    "--encoding=utf-16-le; if it is an archive, unpack it; else remove the character."
                )
            n_lines, n_characters = n_lines + block.count("\n"), n_characters + len(block)
            limits.check_row_count(n_lines - 1, str(self))  # One line may be the header.
            limits.check_size(n_characters, str(self))
        return n_lines
