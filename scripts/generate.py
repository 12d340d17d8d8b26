"""Writes the two files that restate the settings classes: the keywords' types, and the manual's tables.

Run it after changing a setting: ``python scripts/generate.py``. A test fails while either file is out of date.
"""

import os
import types
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from recbole_lcdr.settings.catalog import builtin_names, find_model
from recbole_lcdr.settings.commands import COMMANDS, command_defaults
from recbole_lcdr.settings.convert import FileOptions
from recbole_lcdr.settings.fields import Location, Section
from recbole_lcdr.settings.manual import SOURCE_SECTIONS, meanings
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.resolve import Layering
from recbole_lcdr.settings.run import RunSettings

ROOT = Path(__file__).parents[1]
_PATH = "FilePath"
# Keys that their classes leave untyped, because other code checks them.
_GIVEN_AS = {
    "model": ["str", "type"],
    "models": ["str", "type", "Sequence[str | type]"],
    "config_files": [_PATH, f"Sequence[{_PATH}]", "None"],
}
_SEVERAL = {"dataset": "str | Sequence[str]", "split_seed": "int | str | Sequence[int]"}
_ARGUMENTS_HEAD = '''"""The keywords of the public functions, for editors and type checkers.

Written by scripts/generate.py from the settings classes.

A setting of your own model, or of one of RecBole's, is not listed: pass it in ``config_dict`` to satisfy a checker.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

FilePath = str | os.PathLike[str]
'''
_REFERENCE_HEAD = """# Every setting

<!-- Written by scripts/generate.py from the classes in recbole_lcdr/settings/. -->

Each is a flag, a key of a config file and a keyword in Python; see [Settings](settings.md). A data set may have other
defaults, and `--model=NAME --help` lists a model's.
"""


def generated() -> dict[Path, str]:
    """Each file with the content that it should have."""
    return {ROOT / "recbole_lcdr/arguments.py": _arguments(), ROOT / "docs/reference.md": _reference()}


def _arguments() -> str:
    methods = [find_model(name).schema for name in builtin_names()]
    source, files = _keywords(*SOURCE_SECTIONS.values()), _keywords(FileOptions)
    layering = _keywords(Layering)
    general = {key: layering.pop(key) for key in ("config_files", "config_dict", "threshold")}
    serving = {"config_files": general["config_files"], "spreadsheet_safe": "bool"}
    which_rows = {key: source.pop(key) for key in _SEVERAL}
    in_both = {key: source.pop(key) for key in files if key in source}
    training = in_both | layering | _keywords(RunSettings, *methods)
    parts = [
        _typed_dict("FileArguments", "TypedDict", files, "How a table of yours is read."),
        _typed_dict("ServingArguments", "FileArguments", serving, "The rest of ``recommend``'s and ``similar``'s."),
        _typed_dict("_Source", "TypedDict", general | source),
        _typed_dict("_Training", "_Source", training),
    ]
    for command, known in COMMANDS.items():
        options, bases = _keywords(known.options), ["_Training"] if known.trains else ["_Source"] * known.reads_data
        if issubclass(known.options, FileOptions):
            bases.append("FileArguments")
            options = {key: kind for key, kind in options.items() if key not in files}
        if known.reads_data:
            options = (_SEVERAL if known.trains and "baseline" in options else which_rows) | options
        if command == "convert":
            del options["dataset"]  # It is that function's first argument.
        if known.reads_data:
            name = f"{command.capitalize()}Arguments"
            parts.append(_typed_dict(name, ", ".join(bases), options, f"The keywords of ``{command}``."))
    return "\n\n".join([_ARGUMENTS_HEAD, *parts])


def _keywords(*sections: type[Section]) -> dict[str, str]:
    kinds: dict[str, list[str]] = defaultdict(list)
    for section in sections:
        hints = get_type_hints(section, include_extras=True)
        for key in section.model_fields:
            kinds[key] += _GIVEN_AS.get(key) or _accepted(hints[key])
    return {key: " | ".join(sorted(dict.fromkeys(names), key="None".__eq__)) for key, names in kinds.items()}


def _accepted(hint: Any) -> list[str]:
    """The types in which a caller may give a value that is checked as ``hint``."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint == Location:
        return [_PATH]
    if origin is Annotated:
        return _accepted(arguments[0])
    if origin in (Union, types.UnionType):
        return [name for member in arguments for name in _accepted(member)]
    if origin is Literal:
        return [f"Literal[{', '.join(map(repr, arguments))}]".replace("'", '"')]
    if origin is list:
        members = _accepted(arguments[0])
        return ["Any"] if members == ["Any"] else [*members, "str", f"Sequence[{' | '.join(members)}]"]
    if origin is dict or (isinstance(hint, type) and issubclass(hint, BaseModel)):
        return ["Mapping[str, Any]", "str"]
    return ["None" if hint is types.NoneType else hint.__name__]


def _typed_dict(name: str, bases: str, keywords: dict[str, str], docstring: str = "") -> str:
    lines = [f"class {name}({bases}, total=False):", *([f'    """{docstring}"""', ""] if docstring else [])]
    return "\n".join([*lines, *(f"    {key}: {kind}" for key, kind in keywords.items()), ""])


def _reference() -> str:
    overall = properties("overall")
    parts = [_table("Every run", meanings(Layering, RunSettings), overall)]
    parts += [_table(title, meanings(section), overall) for title, section in SOURCE_SECTIONS.items()]
    parts.append(_models_table())
    parts.append(_table("Reading your tables", meanings(FileOptions), properties("commands/shared")))
    for command, known in COMMANDS.items():
        own = {key: text for key, text in meanings(known.options).items() if key not in FileOptions.model_fields}
        parts.append(_table(f"`{command}`", own, command_defaults(command)))
    return "\n".join([_REFERENCE_HEAD, *parts])


def _table(title: str, described: dict[str, str], defaults: dict[str, Any]) -> str:
    rows = [[f"`{key}`", _shown(defaults.get(key)), text] for key, text in described.items()]
    return _markdown(title, ["Setting", "Default", "Meaning"], rows)


def _models_table() -> str:
    users: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in builtin_names():
        for described in meanings(find_model(name).schema).items():
            users[described].append(name)
    takes_steps = next(names for (key, _), names in users.items() if key == "learning_rate")
    rows = []
    for (key, text), names in sorted(users.items(), key=lambda entry: (-len(entry[1]), entry[1])):
        others = [name for name in names if name not in takes_steps]
        shown = ["All that take gradient steps", *others] if set(names) >= set(takes_steps) else names
        rows.append([f"`{key}`", ", ".join(shown), text])
    return _markdown("Models", ["Setting", "Models", "Meaning"], rows)


def _shown(default: Any) -> str:
    if default in (None, []):
        return ""
    text = ",".join(map(str, default)) if isinstance(default, list) else str(default)
    return {"\t": "tab", " ": "space", "True": "`true`", "False": "`false`"}.get(text, f"`{text}`")


def _markdown(title: str, header: list[str], rows: list[list[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|").replace("[", "\\[") for cell in row) for row in [header, *rows]]
    return "\n".join([f"## {title}", "", f"| {lines[0]} |", "|---|---|---|", *(f"| {x} |" for x in lines[1:]), ""])


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, encoding="utf-8", newline="")
        print(f"Wrote {os.path.relpath(path)}")
