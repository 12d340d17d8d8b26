"""The ``convert`` command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recbole_lcdr.data.audit import audit, audit_lines
from recbole_lcdr.data.sources.own_files import read_own_files
from recbole_lcdr.data.sources.simulator import simulate
from recbole_lcdr.data.store import BUILT_IN, PUBLISHERS, from_publisher, local_source, simulator_knobs, stamps, store
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.protocols.choice import split_tables
from recbole_lcdr.settings.commands import command_defaults
from recbole_lcdr.settings.resolve import gather, resolve_data


@dataclass(frozen=True)
class Conversion:
    folder: Path
    understood: list[str]
    audit: dict[str, Any]

    def __str__(self) -> str:
        return "\n".join([*self.understood, *audit_lines(self.audit), f"Atomic files: {self.folder}"])


def convert(dataset: str | None = None, **arguments: Any) -> Conversion:
    """Write a data set's atomic files to ``data_path/dataset``, from a publisher's files or from your own.

    Args:
        dataset: A built-in name, or a new name to go with ``interactions``.
        **arguments: The flags of ``convert``. Tables may be paths or DataFrames.
    """
    options, given = gather("convert", arguments | ({"dataset": dataset} if dataset else {}))
    settings = resolve_data(given)
    name, folder = settings["dataset"], Path(settings["data_path"], settings["dataset"])
    if options["interactions"] is not None:
        if name in BUILT_IN:
            raise ConfigError(f"your data needs a name of its own, not '{name}': pass --dataset=NAME.")
        tables, origin = read_own_files(dict(options), settings["positive_threshold"]), {"files": stamps(options)}
    elif stray := [
        key
        for key, default in command_defaults("convert").items()
        if options[key] is not None and (default is None or options[key] != default)
    ]:
        raise ConfigError(f"'{stray[0]}' describes your own files, so it needs --interactions=FILE.")
    elif name == "synthetic":
        tables, origin = simulate(settings), simulator_knobs(settings)
    elif name in PUBLISHERS:
        tables, origin = from_publisher(settings, local_source(settings))
    else:
        raise ConfigError(
            f"convert '{name}' from your files with --interactions=FILE, or choose {', '.join(BUILT_IN[:-1])}."
        )
    # Splitting first refuses data that could not be trained on while the old copy still stands.
    split = split_tables(tables, settings)
    tables.threshold = split.catalog.threshold
    store(tables, folder, origin)
    return Conversion(folder, tables.notes, audit(split))
