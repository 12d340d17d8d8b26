"""``manifest.json``, which says what ``convert`` wrote into a folder, and from what."""

from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel, JsonValue

from recbole_lcdr.data.reading.locate import exists, find_files, named_paths
from recbole_lcdr.errors import DataError
from recbole_lcdr.files import read_json
from recbole_lcdr.settings.convert import ConvertOptions

MANIFEST = "manifest.json"
FORMAT = 2
TABLE_SUFFIXES = {"interactions": "inter", "randomized": "random.inter", "users": "user", "items": "item"}


class Source(BaseModel):
    """The files of one table.

    Attributes:
        paths: As the user named them, but absolute.
        stamps: The size and time of change of each file under them, when it was read.
    """

    paths: list[str]
    stamps: dict[str, list[int]]

    @classmethod
    def of(cls, paths: list[str]) -> Self:
        return cls(paths=paths, stamps={str(file.path): stamp(file.path) for file in find_files(paths)})

    @property
    def is_gone(self) -> bool:
        return not all(map(exists, self.paths))


class Recipe(BaseModel):
    """How to convert a user's files again.

    Attributes:
        sources: The tables that were files and not DataFrames, by option.
        options: The other options of ``convert``.
        positive_threshold: The user's, if they gave one.
    """

    sources: dict[str, Source]
    options: dict[str, JsonValue]
    positive_threshold: float | None

    @classmethod
    def of(cls, options: ConvertOptions, positive_threshold: float | None) -> Self:
        """Make it before reading, so that a file which changes meanwhile counts as changed."""
        tables = {table: getattr(options, table) for table in TABLE_SUFFIXES}
        sources = {
            table: Source.of(named_paths(source, table))
            for table, source in tables.items()
            if source is not None and not isinstance(source, pd.DataFrame | pd.Series)
        }
        others = options.model_dump(exclude={*TABLE_SUFFIXES, "overwrite"})
        return cls(sources=sources, options=others, positive_threshold=positive_threshold)

    def refreshed(self) -> Self:
        """The same with today's stamps. A source that is gone keeps its old ones."""
        sources = {table: old if old.is_gone else Source.of(old.paths) for table, old in self.sources.items()}
        return self.model_copy(update={"sources": sources})

    def convert_options(self) -> ConvertOptions:
        """The options as they were, less the tables that can no longer be read."""
        tables = {table: source.paths for table, source in self.sources.items() if not source.is_gone}
        return ConvertOptions.checked({**self.options, **tables, "overwrite": False})


class Manifest(BaseModel):
    """Format 1 has neither ``checksums`` nor ``recipe``.

    Attributes:
        name: What the files' names begin with. The folder may have been renamed since.
        files: The atomic files.
        checksums: Their SHA-256.
        positive_threshold: The lowest rating that is a like.
        columns: What the user's log called its columns.
        origin: A publisher's ``digest``, the simulator's settings, or in format 1 the stamps of a user's ``files``.
        recipe: For a user's own tables.
    """

    format: int = FORMAT
    name: str
    files: list[str]
    checksums: dict[str, str] = {}
    positive_threshold: float | None
    columns: dict[str, str]
    origin: dict[str, Any]
    recipe: Recipe | None = None

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if ``folder`` has none."""
        path = folder / MANIFEST
        if not path.is_file():
            return None
        try:
            content = read_json(path)
            if content["format"] > FORMAT:
                raise DataError(f"{folder} was written by a newer recbole-lcdr. Upgrade, or use another data_path.")
            return cls.model_validate(content)
        except (ValueError, KeyError, TypeError):
            raise DataError(
                f"{path} is damaged, or was not written by convert. Move it away: the atomic files beside it are "
                "then read as your own, and convert --overwrite replaces those that it wrote."
            ) from None

    def has(self, suffix: str) -> bool:
        return f"{self.name}.{suffix}" in self.files


def stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
