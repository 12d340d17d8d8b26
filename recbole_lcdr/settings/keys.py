"""What becomes of a key that no model of the run honours: it is passed over, or refused with the reason."""

import logging
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from recbole_lcdr.errors import ConfigError, suggestion
from recbole_lcdr.settings.catalog import builtin_names, find_model
from recbole_lcdr.settings.commands import COMMANDS
from recbole_lcdr.settings.data import DataSettings, SimulatorSettings
from recbole_lcdr.settings.properties import parse_value, properties, recbole_folder, recbole_properties
from recbole_lcdr.settings.protocol import ProtocolSettings
from recbole_lcdr.settings.run import RunSettings
from recbole_lcdr.settings.training import GradientSettings

# What people who read the paper will try.
_OTHER_NAMES = {"lambda": "alignment_weight", "lr": "learning_rate", "batch_size": "train_batch_size"}
logger = logging.getLogger(__name__)


def check_keys(given: Mapping[str, Any], honoured: Collection[str], command: str, subject: str) -> None:
    """Refuse, in one message, every key that is misspelt, misplaced or cannot be honoured.

    RecBole's other keys cannot change the result, so they pass: its config files serve many kinds of model at once.

    Args:
        honoured: The keys that the run reads.
        subject: What to call the run's models in messages.
    """
    unread = {key: value for key, value in given.items() if key not in honoured}
    faults = [fault for key, value in unread.items() if (fault := _fault(key, value, honoured, command, subject))]
    if faults:
        raise ConfigError("\n".join(faults))
    if idle := [key for key in unread if is_recbole_model_key(key) or key in GradientSettings.model_fields]:
        logger.warning("These settings have no effect on %s: %s.", subject, ", ".join(idle))
    retired = properties("recbole_keys")["retired"]
    for key in unread.keys() & retired.keys():
        if unread[key] is not None:
            logger.warning("RecBole 1.2 ignores '%s', and so does this run. Its successor is %s.", key, retired[key])


def refuse_unknown(keys: Collection[str], honoured: Collection[str], command: str, subject: str) -> None:
    """Refuse every key that is not honoured, even one of RecBole's: for keys that were meant for this very model."""
    if faults := [_why_unread(key, honoured, command, subject) for key in keys if key not in honoured]:
        raise ConfigError("\n".join(faults))


def is_recbole_key(key: str) -> bool:
    """Whether RecBole, or any of its models, reads this key."""
    return key in _general_keys() or key in _model_keys()


def is_recbole_model_key(key: str) -> bool:
    """Whether it is a setting of one of RecBole's models, rather than of its pipeline."""
    return key not in _general_keys() and key in _model_keys()


def _fault(key: str, value: Any, honoured: Collection[str], command: str, subject: str) -> str | None:
    limit = properties("recbole_keys")["unsupported"].get(key)
    if limit and parse_value(value) not in limit["except"]:
        return f"RecBole's '{key}' cannot be honoured: {limit['because']}. Remove it."
    # A few of RecBole's models have keys such as `lamda`, but whoever gives one to LCDR means its λ.
    means_lambda = "alignment_weight" in honoured and key in ("lamda", "lambda")
    return None if is_recbole_key(key) and not means_lambda else _why_unread(key, honoured, command, subject)


def _why_unread(key: str, honoured: Collection[str], command: str, subject: str) -> str:
    if key in SimulatorSettings.model_fields and "dataset" in honoured:
        return f"'{key}' is a setting of the simulator. Remove it or use --dataset=synthetic."
    if owners := [name for name, known in COMMANDS.items() if key in known.options.model_fields]:
        return f"'{key}' belongs to the command {' or '.join(owners)}, not to {command}."
    of_other_models = any(key in find_model(name).defaults for name in builtin_names())
    of_the_run = any(key in section.model_fields for section in (RunSettings, DataSettings, ProtocolSettings))
    if of_other_models or of_the_run or key in _general_keys():
        return f"'{key}' has no effect on {subject}. Remove it."
    hint = suggestion(key, [*honoured, *COMMANDS[command].options.model_fields, *_OTHER_NAMES])
    for other, name in _OTHER_NAMES.items():
        hint = hint.replace(f"'{other}'", f"'{name}'")
    return f"unknown setting '{key}' for {subject}.{hint or suggestion(key, _general_keys())} See --help."


@cache
def _general_keys() -> frozenset[str]:
    listed = properties("recbole_keys")
    with_defaults = recbole_properties("overall") | recbole_properties("dataset/sample")
    return frozenset([*with_defaults, *listed["without_defaults"], *listed["retired"], *listed["unsupported"]])


@cache
def _model_keys() -> frozenset[str]:
    files = (recbole_folder() / "properties/model").glob("*.yaml")
    return frozenset(key for file in files for key in recbole_properties(f"model/{file.stem}"))
