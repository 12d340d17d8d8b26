"""From defaults, config files and flags to one checked set of settings."""

import codecs
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from recbole_lcdr.errors import ConfigError, suggestion
from recbole_lcdr.settings import schema
from recbole_lcdr.settings.catalog import find_model
from recbole_lcdr.settings.properties import properties, read_yaml, recbole_folder

Settings = dict[str, Any]

RANKING_METRICS = ["ndcg", "recall", "hit", "mrr", "map", "precision"]
ITEM_METRICS = ["itemcoverage", "averagepopularity", "shannonentropy", "giniindex", "tailpercentage"]
UNCUT_METRICS = ["auc", "gauc"]
# What people who read the paper will try for λ.
_OTHER_NAMES = {"lambda": "alignment_weight", "lr": "learning_rate", "batch_size": "train_batch_size"}
# These say where and how a run happens, not what it computes.
_INCIDENTAL = {"output_dir", "data_path", "raw_path", "show_progress", "use_gpu", "gpu_id", "metric_decimal_place"}


def gather(command: str, arguments: Mapping[str, Any]) -> tuple[Settings, Settings]:
    """Merge config files under ``arguments``.

    Returns:
        The command's own options, checked and with defaults; and the other settings that the user gave.
    """
    arguments = dict(arguments)
    given: Settings = {}
    for layer in [*map(read_yaml, _config_paths(arguments.pop("config_files", None))), arguments]:
        given |= _without_threshold(layer)
    own = schema.COMMANDS[command]
    chosen = {key: given.pop(key) for key in own if key in given}
    options = {key: _checked(key, value, own[key].type) for key, value in (command_defaults(command) | chosen).items()}
    return options, given


def command_defaults(command: str) -> Settings:
    defaults = properties("overall") | properties("commands")["shared"] | properties("commands").get(command, {})
    return {key: defaults.get(key) for key in schema.COMMANDS[command]}


def resolve(given: Mapping[str, Any], command: str = "train") -> Settings:
    """All settings of one model's run; ``model`` becomes a ``ModelEntry``."""
    return resolve_each(given, [given.get("model", properties("overall")["model"])], command)[0]


def resolve_each(given: Mapping[str, Any], models: Sequence[Any], command: str) -> list[Settings]:
    """Settings for each model. A key goes to the models that honour it, and at least one must."""
    entries = [find_model(model) for model in models]
    shared, tailored = _shared_defaults(given, schema.RUN)
    honoured = {*shared, *(key for entry in entries for key in entry.defaults)}
    # RecBole files turn sampling off for pointwise models, which is what ours do anyway.
    given = {k: v for k, v in given.items() if k in honoured or (k, v) != ("train_neg_sample_args", None)}
    refuse_unknown(given, honoured, command, " or ".join(entry.name for entry in entries))
    per_model = _checked("model_settings", given.get("model_settings", {}), schema.RUN["model_settings"].type)
    per_model = {find_model(name).name: settings for name, settings in per_model.items()}
    resolved = []
    for entry in entries:
        own = per_model.get(entry.name, {})
        refuse_unknown(own, entry.defaults, command, entry.name)
        defaults = shared | entry.defaults
        layers = tailored | tailored.get("model_settings", {}).get(entry.family, {}) | given | own
        settings = {key: check(key, layers.get(key, default), default) for key, default in defaults.items()}
        del settings["model_settings"]
        _check_metrics(settings)
        resolved.append(_with_canonical_names(settings) | {"model": entry})
    return resolved


def resolve_data(given: Mapping[str, Any]) -> Settings:
    """The settings that locate a data set, for commands that train nothing."""
    defaults, tailored = _shared_defaults(given, {})
    refuse_unknown(given, defaults, "convert", "convert")
    layers = tailored | dict(given)
    return _with_canonical_names({key: check(key, layers.get(key, value), value) for key, value in defaults.items()})


def check(key: str, value: Any, default: Any = None) -> Any:
    """``value`` as the setting's type; a model's own setting takes the type of its default."""
    if key in schema.KNOWN:
        return _checked(key, value, schema.KNOWN[key].type)
    default, value = _literal(default), _literal(value)
    if isinstance(default, bool | str | list | dict):
        return _checked(key, value, type(default))
    return _checked(key, value, type(default) | float) if isinstance(default, int | float) else value


def refuse_unknown(given: Iterable[str], honoured: Iterable[str], command: str, subject: str) -> None:
    honoured = {*honoured, *schema.COMMANDS[command]}
    for key in sorted(set(given) - honoured):
        if key in schema.SIMULATOR and "dataset" in honoured:
            raise ConfigError(f"'{key}' is a setting of the simulator. Remove it or use --dataset=synthetic.")
        if key in schema.KNOWN:
            raise ConfigError(f"'{key}' has no effect on {subject}. Remove it.")
        if owners := [name for name, options in schema.COMMANDS.items() if key in options]:
            raise ConfigError(f"'{key}' belongs to the command {' or '.join(owners)}, not to {command}.")
        if key in read_yaml(recbole_folder() / "properties/overall.yaml"):
            raise ConfigError(f"RecBole's '{key}' is not honoured: see docs/settings.md for what is. Remove it.")
        hint = suggestion(key, [*honoured, *_OTHER_NAMES])
        for other, name in _OTHER_NAMES.items():
            hint = hint.replace(f"'{other}'", f"'{name}'")
        raise ConfigError(f"unknown setting '{key}' for {subject}.{hint} See --help.")


def as_yaml(settings: Settings) -> str:
    """A config file that repeats the run, in a new output folder."""
    plain = settings | {"model": settings["model"].reference}
    return yaml.safe_dump({k: v for k, v in plain.items() if k != "output_dir"}, sort_keys=False, allow_unicode=True)


def identity(settings: Settings, data_digest: str) -> Settings:
    """Everything that decides a run's result. Two runs may be mixed only if this is equal."""
    entry = settings["model"]
    decisive = {key: value for key, value in settings.items() if key not in _INCIDENTAL}
    return decisive | {"model": entry.name, "model code": entry.code_digest, "data": data_digest}


def refuse_mixing(stored: Settings, wanted: Settings, folder: Path) -> None:
    changed = [key for key in stored | wanted if stored.get(key) != wanted.get(key)]
    if changed:
        changes = "; ".join(f"{key} was {stored.get(key)}, is now {wanted.get(key)}" for key in changed[:4])
        raise ConfigError(f"{folder} holds work done with other settings ({changes}). Choose another output_dir.")


def _shared_defaults(given: Mapping[str, Any], extra: Mapping[str, Any]) -> tuple[Settings, Settings]:
    overall = properties("overall")
    dataset = _canonical_dataset(check("dataset", given.get("dataset", overall["dataset"])))
    keys = {*schema.DATA, *schema.ATOMIC, *extra, *(schema.SIMULATOR if dataset == "synthetic" else ())}
    defaults = {key: value for key, value in overall.items() if key in keys}
    defaults["raw_path"] = os.environ.get("RECBOLE_LCDR_RAW_PATH") or None
    tailored = properties(f"dataset/{dataset}")
    if dataset == "synthetic":
        tailored |= tailored.pop("presets").get(str(given.get("sim_preset")), {})
    return defaults, tailored


def _canonical_dataset(name: str) -> str:
    return name.lower() if properties(f"dataset/{name.lower()}") else name


def _with_canonical_names(settings: Settings) -> Settings:
    return settings | {"dataset": _canonical_dataset(settings["dataset"])}


def _check_metrics(settings: Settings) -> None:
    known = RANKING_METRICS + ITEM_METRICS + UNCUT_METRICS
    name, _, cutoff = settings["valid_metric"].lower().partition("@")
    for metric in [*settings["metrics"], name]:
        if metric.lower() not in known:
            raise ConfigError(f"unknown metric '{metric}'.{suggestion(metric, known)} Choose from {', '.join(known)}.")
    if (cutoff != "") if name in UNCUT_METRICS else not re.fullmatch(r"[1-9][0-9]{0,2}|1000", cutoff):
        raise ConfigError(f"valid_metric is '{settings['valid_metric']}'; it must look like NDCG@5 or AUC.")
    # The stopping metric is always reported too.
    settings["valid_metric"] = settings["valid_metric"].lower()
    settings["metrics"] = list(dict.fromkeys([*map(str.lower, settings["metrics"]), name]))
    settings["topk"] = sorted({*settings["topk"], *([int(cutoff)] if cutoff else [])})


def _config_paths(config_files: Any) -> list[Path]:
    if isinstance(config_files, str) and not Path(config_files).is_file():
        config_files = config_files.replace(",", " ").split()
    if isinstance(config_files, str | os.PathLike):
        config_files = [config_files]
    return [Path(file).expanduser() for file in config_files or []]


def _without_threshold(layer: Mapping[str, Any]) -> Settings:
    """RecBole writes ``positive_threshold: 4`` as ``threshold: {rating: 4}``."""
    layer = dict(layer)
    threshold = _literal(layer.pop("threshold", None))
    if threshold is not None:
        if not isinstance(threshold, dict) or len(threshold) != 1:
            raise ConfigError(f"threshold is {threshold!r}; it must look like {{rating: 4}}.")
        [(layer["RATING_FIELD"], layer["positive_threshold"])] = threshold.items()
    return layer


def _literal(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        # YAML alone reads 1e-5 as text.
        return float(value) if re.fullmatch(r"[-+]?[\d.]+[eE][-+]?\d+", value) else yaml.safe_load(value)
    except (ValueError, yaml.YAMLError):
        return value


def _checked(key: str, value: Any, kind: Any) -> Any:
    if isinstance(value, str) and value in ("~", "None", "null") and type(None) in getattr(kind, "__args__", ()):
        return None
    try:
        value = _adapter(kind).validate_python(value)
        if key == "encoding":
            codecs.lookup(value)
    except ValidationError as error:
        wanted = error.errors()[0]["msg"].replace("Input should", "it should").split(", unable")[0]
        raise ConfigError(f"{key} is {value!r}: {wanted}.") from None
    except (yaml.YAMLError, LookupError) as error:
        raise ConfigError(f"{key} is {value!r}: {error}") from None
    return value


@cache
def _adapter(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind)
