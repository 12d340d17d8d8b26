"""Each command's checked options and settings. Cheap, so that a mistake is reported before any work starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.catalog import ModelEntry, find_model
from recbole_lcdr.settings.commands import COMMANDS
from recbole_lcdr.settings.keys import refuse_unknown
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.resolve import Given, gather, resolve, resolve_data, resolve_each
from recbole_lcdr.settings.sections import Settings

BASELINE = "MF"


@dataclass(frozen=True)
class Plan:
    options: Any  # The command's own.
    given: Given  # The other settings, as the user gave them.
    settings: list[Settings]  # In full, for each model that the command trains.


def plan(command: str, arguments: Mapping[str, Any]) -> Plan:
    options, given = gather(command, arguments)
    if not COMMANDS[command].reads_data:
        refuse_unknown(given, (), command, command)
        if options.model_dir is None:
            raise ConfigError(f"{command} needs --model_dir, the folder of a finished training run.")
        return Plan(options, given, [])
    if not COMMANDS[command].trains:
        resolve_data(given, command)
        return Plan(options, given, [])
    if command in ("train", "tune"):
        return Plan(options, given, [resolve(given, command)])
    first = properties("paper")["table_3"] if command == "reproduce" else [BASELINE]
    entries: dict[str, ModelEntry] = {}
    for entry in map(find_model, [*first, *options.models, *([given["model"]] if "model" in given else [])]):
        if entries.setdefault(entry.name, entry).reference != entry.reference:
            raise ConfigError(f"two of the models are called {entry.name}. Rename your class.")
    return Plan(options, given, resolve_each(given, list(entries.values()), command))
