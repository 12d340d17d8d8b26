"""The command line. Settings are checked before anything heavy is imported."""

import gc
import logging
import os
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import recbole_lcdr
from recbole_lcdr.errors import ConfigError, LCDRError, suggestion
from recbole_lcdr.settings import schema
from recbole_lcdr.settings.catalog import builtin_names, find_model
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.resolve import command_defaults

_COMMANDS = {
    "train": "Train one model, evaluate it and save it (the default command)",
    "convert": "Turn a public data set, or your own files, into atomic files",
    "compare": "Run several models over several seeds, and say which beat MF",
    "reproduce": "Run the LCDR paper's whole study on one data set",
    "tune": "Search a model's settings with Ray Tune",
    "recommend": "Print a saved model's recommendations as CSV",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    logger = logging.getLogger("recbole_lcdr")
    logger.handlers, logger.propagate = [logging.StreamHandler(sys.stderr)], False
    logger.setLevel(logging.INFO)
    try:
        command = words.pop(0) if words and not words[0].startswith("-") else "train"
        if command not in _COMMANDS:
            raise ConfigError(f"unknown command '{command}'.{suggestion(command, _COMMANDS)} See --help.")
        flags = _parse_flags([word for word in words if word not in ("-h", "--help")])
        if {"-h", "--help"} & {*words}:
            return _print(_help(command, flags))
        plan(command, flags)
        return _run(command, flags)
    except LCDRError as error:
        logger.error("%s: %s", type(error).__name__, error)
        return error.exit_code
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        logger.error("Error: %s", error)
        return 2
    except KeyboardInterrupt:
        logger.error("Interrupted and unfinished. Run the command again with the same --output_dir to resume.")
        return 130


def _run(command: str, flags: dict[str, str]) -> int:
    # The libraries' objects live until exit; collecting among them, now and at exit, wastes a fifth of a short run.
    gc.disable()
    try:
        function = getattr(recbole_lcdr, command)
    finally:
        gc.freeze()
        gc.enable()
    if command == "recommend":
        from recbole_lcdr.serving.recommender import write_recommendations

        write_recommendations(sys.stdout.buffer, **flags)
        return 0
    result = function(**flags)
    _print(str(result))
    return 1 if getattr(result, "failures", None) else 0


def _print(text: str) -> int:
    sys.stdout.buffer.write(f"{text}\n".encode(errors="surrogateescape"))
    sys.stdout.flush()
    return 0


def _parse_flags(words: list[str]) -> dict[str, str]:
    """``--key=value``, ``--key value``, or a bare ``--key`` for true. Values stay text until their type is known."""
    flags: dict[str, str] = {}
    while words:
        word = words.pop(0)
        if not word.startswith("--"):
            raise ConfigError(f"unexpected '{word}'. The command comes first, then settings as --key=value.")
        key, has_value, value = word[2:].partition("=")
        key = key.replace("-", "_")
        if not has_value:
            value = words.pop(0) if words and not words[0].startswith("--") else "true"
        if flags.setdefault(key, value) != value:
            raise ConfigError(f"--{key} is given twice, as '{flags[key]}' and '{value}'.")
    return flags


def _help(command: str, flags: Mapping[str, str]) -> str:
    defaults = properties("overall") | command_defaults(command)
    sections = {f"Options of {command}": {**schema.COMMANDS[command], "config_files": schema.CONFIG_FILES}}
    if command != "recommend":
        sections |= {"Data": schema.DATA, "Simulator": schema.SIMULATOR}
    if command not in ("recommend", "convert"):
        entry = find_model(flags.get("model", defaults["model"]))
        defaults |= entry.defaults
        own = {key: schema.MODEL.get(key, schema.Setting(None, "")) for key in entry.defaults}
        sections |= {"Run": schema.RUN, f"{entry.name} (for another model: --model=NAME --help)": own}
        sections["Atomic files"] = schema.ATOMIC
    lines = ["usage: recbole-lcdr [COMMAND] [--key=value ...]", "", "Commands:"]
    lines += [f"  {name:<11}{purpose}" for name, purpose in _COMMANDS.items()]
    lines += ["", *textwrap.wrap(f"Models: {', '.join(builtin_names())}, and RecBole's general models.", 110)]
    for title, settings in sections.items():
        lines += ["", f"{title}:", *(_help_line(key, value.help, defaults.get(key)) for key, value in settings.items())]
    return "\n".join(lines)


def _help_line(key: str, meaning: str, default: Any) -> str:
    text = meaning if default in (None, [], {}) else f"{meaning} ({default!r})"
    return textwrap.fill(text, 118, initial_indent=f"  --{key:<25} ", subsequent_indent=" " * 30)
