"""What becomes of a key that no model of the run honours: it is passed over, or refused with the reason."""

import logging
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

from recbole_lcdr.errors import ConfigError, suggestion
from recbole_lcdr.settings.catalog import builtin_names, find_model
from recbole_lcdr.settings.commands import COMMANDS
from recbole_lcdr.settings.data import DataSettings, SimulatorSettings
from recbole_lcdr.settings.properties import parse_value, properties, recbole_folder, recbole_properties
from recbole_lcdr.settings.protocol import EvalArgs, ProtocolSettings
from recbole_lcdr.settings.run import RunSettings
from recbole_lcdr.settings.spellings import pipeline_keys, stray_keys
from recbole_lcdr.settings.training import GradientSettings, NegativeSampling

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
    for remark in _remarks(given, unread, subject):
        logger.warning("%s", remark)


def refuse_unknown(keys: Collection[str], honoured: Collection[str], command: str, subject: str) -> None:
    """Refuse every key that is not honoured, even one of RecBole's: for keys that were meant for this very model."""
    if faults := [_why_unread(key, honoured, command, subject) for key in keys if key not in honoured]:
        raise ConfigError("\n".join(faults))


def is_recbole_key(key: str) -> bool:
    """Whether RecBole, or any of its models, reads this key."""
    return key in pipeline_keys() or key in _model_keys()


def is_recbole_model_key(key: str) -> bool:
    """Whether it is a setting of one of RecBole's models, rather than of its pipeline."""
    return key not in pipeline_keys() and key in _model_keys()


def _remarks(given: Mapping[str, Any], unread: Mapping[str, Any], subject: str) -> Iterator[str]:
    """What passes, but does not do what its author may expect."""
    listed = properties("recbole_keys")
    if idle := [key for key in unread if is_recbole_model_key(key) or key in GradientSettings.model_fields]:
        yield f"These settings have no effect on {subject}: {', '.join(idle)}."
    if retired := [f"{key} (now {listed['retired'][key]})" for key in unread if key in listed["retired"]]:
        yield f"RecBole 1.2 ignores these settings of earlier releases, and so does this run: {', '.join(retired)}."
    for setting, kind in (("eval_args", EvalArgs), ("train_neg_sample_args", NegativeSampling)):
        if strays := stray_keys(setting, parse_value(given.get(setting)), kind.model_fields):
            yield (
                f"RecBole 1.2 ignores {', '.join(strays)} inside {setting}, and so does this run. "
                f"It reads {', '.join(kind.model_fields)} there."
            )
    for key, reason in listed["passed_over"].items():
        if parse_value(unread.get(key)):
            yield f"'{key}' has no effect: {reason}."
    is_written_for_recbole = any(key in pipeline_keys() and key not in GradientSettings.model_fields for key in unread)
    if is_written_for_recbole and "eval_args" not in given:
        yield "There is no eval_args, so this project's protocol applies. For RecBole's default, add --eval_args={}."


def _fault(key: str, value: Any, honoured: Collection[str], command: str, subject: str) -> str | None:
    limit = properties("recbole_keys")["unsupported"].get(key)
    concerns_the_run = limit and all(needed in honoured for needed in limit.get("beside", []))
    if concerns_the_run and parse_value(value) not in limit["except"]:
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
    if of_other_models or of_the_run or key in pipeline_keys():
        return f"'{key}' has no effect on {subject}. Remove it."
    hint = suggestion(key, [*honoured, *COMMANDS[command].options.model_fields, *_OTHER_NAMES])
    for other, name in _OTHER_NAMES.items():
        hint = hint.replace(f"'{other}'", f"'{name}'")
    current_keys = sorted(pipeline_keys() - properties("recbole_keys")["retired"].keys())
    return f"unknown setting '{key}' for {subject}.{hint or suggestion(key, current_keys)} See --help."


@cache
def _model_keys() -> frozenset[str]:
    files = (recbole_folder() / "properties/model").glob("*.yaml")
    with_defaults = [key for file in files for key in recbole_properties(f"model/{file.stem}")]
    return frozenset([*with_defaults, *properties("recbole_keys")["of_models"]])
