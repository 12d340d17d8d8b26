"""The ``convert`` command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from recbole_lcdr.arguments import ConvertArguments
from recbole_lcdr.data.converted import claimed, write_converted
from recbole_lcdr.data.manifest import TABLE_SUFFIXES, Manifest, Recipe
from recbole_lcdr.data.sources.own_files import read_own_files
from recbole_lcdr.data.sources.simulator import simulate
from recbole_lcdr.data.store import BUILT_IN, PUBLISHERS, folder_of, read_publisher
from recbole_lcdr.data.tables import MAX_ROWS, Tables
from recbole_lcdr.errors import ConfigError, DataError
from recbole_lcdr.protocols.audit import Audit, audit, audit_lines
from recbole_lcdr.protocols.choice import split_tables
from recbole_lcdr.settings.commands import command_defaults
from recbole_lcdr.settings.convert import ConvertOptions
from recbole_lcdr.settings.resolve import gather, resolve_data
from recbole_lcdr.settings.sections import SourceSettings


@dataclass(frozen=True)
class Conversion:
    """What ``convert`` did. Print it for a summary.

    Attributes:
        folder: Where the atomic files are.
        understood: For each of your tables, the rows read and dropped, the columns used and ignored, and so on.
        audit: Facts about the data set and its split.
    """

    folder: Path
    understood: list[str]
    audit: Audit

    def __str__(self) -> str:
        return "\n".join([*self.understood, *audit_lines(self.audit), f"Atomic files: {self.folder}"])


def convert(dataset: str | None = None, **arguments: Unpack[ConvertArguments]) -> Conversion:
    """Write a data set's atomic files to ``data_path/dataset``, from a publisher's files or from your own.

    Args:
        dataset: A built-in name, or a new name to go with ``interactions``.
        **arguments: The flags of ``convert``. A table may be a DataFrame, a path, a folder, a pattern or a list.

    Raises:
        DataError: If a table cannot be read with certainty. An earlier conversion then stays as it was.
    """
    options, given = gather("convert", arguments | ({"dataset": dataset} if dataset else {}))
    settings = resolve_data(given)
    if options.interactions is None:
        return _convert_built_in(options, settings)
    try:
        return _convert_own_files(options, settings)
    except MemoryError:
        raise DataError(
            f"there is not enough memory to convert these tables. The limit is {MAX_ROWS:,} rows, and every 10 million "
            "need about 1.5 GB. Keep the latest rows or a sample of the users, or use a larger machine."
        ) from None


def _convert_own_files(options: ConvertOptions, settings: SourceSettings) -> Conversion:
    name, folder, threshold = settings.data.dataset, folder_of(settings.data), settings.data.positive_threshold
    if name in BUILT_IN:
        raise ConfigError(f"your data needs a name of its own, not '{name}': pass --dataset=NAME.")
    suffixes = [suffix for table, suffix in TABLE_SUFFIXES.items() if getattr(options, table) is not None]
    if not options.overwrite and (earlier := Manifest.read(folder)):
        lost = [table for table, suffix in TABLE_SUFFIXES.items() if earlier.has(suffix) and suffix not in suffixes]
        if lost:
            raise DataError(
                f"'{name}' was converted with --{' and --'.join(lost)}, which this conversion would delete. "
                "Give those again, choose another --dataset name, or add --overwrite."
            )
    recipe = Recipe.of(options, threshold)
    with claimed(folder, suffixes, options.overwrite):
        return _check_and_write(read_own_files(options, threshold), settings, {}, recipe)


def _convert_built_in(options: ConvertOptions, settings: SourceSettings) -> Conversion:
    name = settings.data.dataset
    for key, default in command_defaults("convert").items():
        value = getattr(options, key)
        if key != "overwrite" and value is not None and (default is None or value != default):
            raise ConfigError(f"'{key}' describes your own files, so it needs --interactions=FILE.")
    if settings.simulator is None and name not in PUBLISHERS:
        choices = ", ".join(["synthetic", *PUBLISHERS])
        raise ConfigError(f"convert '{name}' from your files with --interactions=FILE, or choose {choices}.")
    with claimed(folder_of(settings.data), overwrite=options.overwrite):
        if settings.simulator is None:
            tables, origin = read_publisher(settings)
        else:
            tables, origin = simulate(settings.simulator), settings.simulator.model_dump()
        if settings.data.positive_threshold is not None:
            tables.threshold = settings.data.positive_threshold
        return _check_and_write(tables, settings, origin)


def _check_and_write(
    tables: Tables, settings: SourceSettings, origin: dict[str, Any], recipe: Recipe | None = None
) -> Conversion:
    # Splitting first refuses data that could not be trained on, while the old copy still stands.
    facts = audit(split_tables(tables, settings))
    folder = folder_of(settings.data)
    write_converted(tables, folder, origin, recipe)
    return Conversion(folder, tables.notes, facts)
