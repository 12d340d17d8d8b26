"""The command line. Settings are checked before anything heavy is imported."""

import gc
import logging
import os
import sys
from collections.abc import Sequence

import recbole_lcdr
from recbole_lcdr.errors import ConfigError, LCDRError, suggestion
from recbole_lcdr.settings.commands import COMMANDS
from recbole_lcdr.settings.manual import help_text
from recbole_lcdr.settings.plans import plan


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    logger = logging.getLogger("recbole_lcdr")
    logger.handlers, logger.propagate = [logging.StreamHandler(sys.stderr)], False
    logger.setLevel(logging.INFO)
    try:
        command = words.pop(0) if words and not words[0].startswith("-") else "train"
        if command not in COMMANDS:
            raise ConfigError(f"unknown command '{command}'.{suggestion(command, COMMANDS)} See --help.")
        flags = _parse_flags([word for word in words if word not in ("-h", "--help")])
        if {"-h", "--help"} & {*words}:
            return _print(help_text(command, flags.get("model")))
        logger.setLevel(logging.ERROR)  # The command plans again, and gives any warning then.
        plan(command, flags)
        logger.setLevel(logging.INFO)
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
    if command in ("recommend", "similar"):
        from recbole_lcdr.serving.commands import write_recommendations, write_similar

        write = write_recommendations if command == "recommend" else write_similar
        write(sys.stdout.buffer, **flags)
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
