"""From defaults, config files and flags to one checked set of settings."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.catalog import ModelEntry, find_model
from recbole_lcdr.settings.commands import COMMANDS, command_defaults
from recbole_lcdr.settings.data import DataSettings, SimulatorSettings
from recbole_lcdr.settings.fields import Nested, Number, Section
from recbole_lcdr.settings.keys import check_keys, is_recbole_model_key, refuse_unknown
from recbole_lcdr.settings.properties import parse_value, properties, read_yaml
from recbole_lcdr.settings.protocol import ProtocolSettings
from recbole_lcdr.settings.run import UNCUT_METRICS, RunSettings
from recbole_lcdr.settings.sections import Settings, SourceSettings

Given = dict[str, Any]  # Keys and values as a user wrote them, not yet checked.
# Under this key, `gather` keeps the settings that a saved config.yaml or best.yaml has for its own model.
_RECORDED = "recorded model settings"


class Layering(Section):
    """The keys that choose among, or stand for, other settings."""

    model: Any = Field(description="LCDR, LCDRPlus, a baseline, a RecBole general model, or path/to/file.py:Class")
    config_files: Any = Field(description="RecBole YAML files, separated by commas or spaces; later ones win")
    config_dict: Nested[dict[str, Any] | None] = Field(description="More settings, weaker only than flags")
    model_settings: Nested[dict[str, dict[str, Any]] | None] = Field(
        description="Settings per model: {LCDR: {epochs: 50}}"
    )
    threshold: Nested[dict[str, Number] | None] = Field(description="RecBole's form of positive_threshold: {rating: 4}")


def gather(command: str, arguments: Mapping[str, Any]) -> tuple[Any, Given]:
    """Merge config files and ``config_dict`` under ``arguments``.

    Returns:
        The command's own options, checked and with defaults; and the other settings that the user gave.
    """
    layering = Layering.checked(arguments)
    flags = {key: value for key, value in arguments.items() if key not in ("config_files", "config_dict")}
    given: Given = {}
    for layer in [*map(_read_config_file, _paths(layering.config_files)), layering.config_dict or {}, flags]:
        _lay_over(given, layer)
    options = COMMANDS[command].options
    chosen = {key: given.pop(key) for key in options.model_fields if key in given}
    return options.checked(command_defaults(command) | chosen), given


def resolve(given: Mapping[str, Any], command: str = "train") -> Settings:
    """All the settings of one model's run."""
    return resolve_each(given, [given.get("model", properties("overall")["model"])], command)[0]


def resolve_each(given: Mapping[str, Any], models: Sequence[Any], command: str) -> list[Settings]:
    """Settings for each model. A key goes to all the models that honour it."""
    entries = [find_model(model) for model in models]
    shared = _source_keys(given) | RunSettings.model_fields.keys() | Layering.model_fields.keys() | {_RECORDED}
    honoured = shared.union(*(entry.defaults for entry in entries))
    if any(isinstance(entry.source, type) for entry in entries):  # Nothing says which keys a user's class reads.
        honoured |= set(filter(is_recbole_model_key, given.keys() - honoured))
    check_keys(given, honoured, command, " or ".join(entry.name for entry in entries))
    per_model = {find_model(name).name: own for name, own in (Layering.checked(given).model_settings or {}).items()}
    return [_resolve_one(given, entry, per_model.get(entry.name, {}), command) for entry in entries]


def resolve_data(given: Mapping[str, Any], command: str = "convert") -> SourceSettings:
    """The settings that decide a data set and its split, for commands that train nothing."""
    check_keys(given, _source_keys(given) | {"threshold"}, command, command)
    return _source(_layered(given))


def as_yaml(settings: Settings) -> str:
    """A config file that repeats the run, in a new output folder."""
    repeatable = {key: value for key, value in settings.flat().items() if key != "output_dir"}
    return yaml.safe_dump(repeatable, sort_keys=False, allow_unicode=True)


def _resolve_one(given: Mapping[str, Any], entry: ModelEntry, own: Mapping[str, Any], command: str) -> Settings:
    refuse_unknown(own, entry.defaults, command, entry.name)
    values = _layered(given, entry) | dict(own)
    source = _source(values)
    declared = {key: entry.checked(key, values[key]) for key in entry.declared}
    if not entry.is_builtin:  # It may read RecBole's keys without declaring them.
        undeclared = given.keys() - entry.defaults.keys() - _source_keys(given) - RunSettings.model_fields.keys()
        declared |= {key: parse_value(given[key]) for key in sorted(undeclared) if is_recbole_model_key(key)}
    return Settings(
        source.data,
        source.simulator,
        source.protocol,
        entry,
        RunSettings.checked(values).with_checked_metrics(),
        entry.schema.checked(values),
        declared,
    )


def _layered(given: Mapping[str, Any], entry: ModelEntry | None = None) -> dict[str, Any]:
    """Every key's strongest value: see docs/settings.md for the order."""
    dataset = _dataset_name(given)
    tailored = properties(f"dataset/{dataset}")
    tailored |= tailored.pop("presets", {}).get(str(given.get("sim_preset")), {})
    values = properties("overall") | {"raw_path": os.environ.get("RECBOLE_LCDR_RAW_PATH") or None}
    values |= entry.defaults if entry else {}
    eval_args = ProtocolSettings.checked(values | dict(given)).eval_args
    layers = [tailored]
    if eval_args is not None:
        as_in_recbole = properties("eval_args")
        layers += [as_in_recbole["always"], {} if eval_args.uses_labels else as_in_recbole["unless_labeled"]]
    for layer in layers:
        values |= layer | (layer.get("model_settings", {}).get(entry.family, {}) if entry else {})
    values |= given.get(_RECORDED, {}).get(entry.name, {}) if entry else {}
    values |= dict(given) | {"dataset": dataset}
    if eval_args and "split_seed" not in given:
        values["split_seed"] = values["seed"]
    judges_labels = any(metric in str(values["metrics"]).lower() for metric in UNCUT_METRICS if metric != "gauc")
    if not eval_args or eval_args.uses_labels or judges_labels:
        values |= _from_threshold(values)
    return values


def _source(values: Mapping[str, Any]) -> SourceSettings:
    data = DataSettings.checked(values)
    simulator = SimulatorSettings.checked(values) if data.dataset == "synthetic" else None
    return SourceSettings(data, simulator, ProtocolSettings.checked(values))


def _source_keys(given: Mapping[str, Any]) -> set[str]:
    simulator = SimulatorSettings.model_fields if _dataset_name(given) == "synthetic" else {}
    return {*DataSettings.model_fields, *ProtocolSettings.model_fields, *simulator}


def _dataset_name(given: Mapping[str, Any]) -> str:
    """A built-in data set may be named in any letter case."""
    name = DataSettings.checked(properties("overall") | {key: given[key] for key in given.keys() & {"dataset"}}).dataset
    return name.lower() if properties(f"dataset/{name.lower()}") else name


def _from_threshold(values: Mapping[str, Any]) -> Given:
    threshold = Layering.checked(values).threshold
    if threshold is None:
        return {}
    if len(threshold) != 1:
        raise ConfigError(f"threshold is {threshold!r}; it must look like {{rating: 4}}.")
    [(column, lowest_like)] = threshold.items()
    return {"RATING_FIELD": column, "positive_threshold": lowest_like}


def _lay_over(given: Given, layer: Mapping[str, Any]) -> None:
    if layer.get("positive_threshold") is not None and given.get("threshold"):
        given |= _from_threshold({"threshold": given.pop("threshold")})
    recorded = given.get(_RECORDED, {}) | layer.get(_RECORDED, {})
    given |= dict(layer) | ({_RECORDED: recorded} if recorded else {})


def _read_config_file(path: Path) -> Given:
    """A file that records a run or a search's winner holds one model's settings, which are not meant for others."""
    content = read_yaml(path)
    is_record = {"model", "shuffle_proxies", "split_seed", "tail_ratio"} <= content.keys()
    if not is_record:
        return content
    entry = find_model(content["model"])
    own = {key: content.pop(key) for key in entry.defaults if key in content}
    return content | {_RECORDED: {entry.name: own}}


def _paths(config_files: Any) -> list[Path]:
    if isinstance(config_files, str) and not Path(config_files).is_file():
        config_files = config_files.replace(",", " ").split()
    if isinstance(config_files, str | os.PathLike):
        config_files = [config_files]
    return [Path(file).expanduser() for file in config_files or []]
