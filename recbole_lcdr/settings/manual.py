"""Every setting with its meaning, for ``--help``."""

import textwrap
from typing import Any

from recbole_lcdr.settings.catalog import builtin_names, find_model
from recbole_lcdr.settings.commands import COMMANDS, command_defaults
from recbole_lcdr.settings.data import DataSettings, SimulatorSettings
from recbole_lcdr.settings.fields import Section
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.protocol import ProtocolSettings
from recbole_lcdr.settings.resolve import Layering
from recbole_lcdr.settings.run import RunSettings

SOURCE_SECTIONS: dict[str, type[Section]] = {
    "Data": DataSettings,
    "Protocol": ProtocolSettings,
    "Simulator": SimulatorSettings,
}


def meanings(*sections: type[Section]) -> dict[str, str]:
    """Each key of the sections, with what it means."""
    return {key: field.description or "" for section in sections for key, field in section.model_fields.items()}


def every_key() -> set[str]:
    """All of this project's own settings and options."""
    methods = [find_model(name).schema for name in builtin_names()]
    options = [command.options for command in COMMANDS.values()]
    return set(meanings(Layering, RunSettings, *SOURCE_SECTIONS.values(), *methods, *options))


def help_text(command: str, model: str | None) -> str:
    """The commands, and then all that this one takes, with the settings of ``model`` or of the default model."""
    defaults = properties("overall") | command_defaults(command)
    files = {key: meaning for key, meaning in meanings(Layering).items() if key == "config_files"}
    groups = {f"Options of {command}": meanings(COMMANDS[command].options) | files}
    if COMMANDS[command].trains:
        entry = find_model(model or defaults["model"])
        defaults |= entry.defaults
        own = meanings(entry.schema) | dict.fromkeys(entry.declared, "")
        groups["Run"] = meanings(Layering, RunSettings)
        groups[f"{entry.name} (for another model: --model=NAME --help)"] = own
    if COMMANDS[command].reads_data:
        groups |= {title: meanings(section) for title, section in SOURCE_SECTIONS.items()}
    lines = ["usage: recbole-lcdr [COMMAND] [--key=value ...]", "", "Commands:"]
    lines += [f"  {name:<11}{known.purpose}" for name, known in COMMANDS.items()]
    lines += ["", *textwrap.wrap(f"Models: {', '.join(builtin_names())}, and RecBole's general models.", 110)]
    listed: set[str] = set()
    for title, group in groups.items():
        lines += ["", f"{title}:", *(_line(key, group[key], defaults.get(key)) for key in group if key not in listed)]
        listed |= group.keys()
    return "\n".join(lines)


def _line(key: str, meaning: str, default: Any) -> str:
    text = meaning if default in (None, [], {}) else f"{meaning} ({default!r})"
    return textwrap.fill(text or "-", 118, initial_indent=f"  --{key:<25} ", subsequent_indent=" " * 30)
