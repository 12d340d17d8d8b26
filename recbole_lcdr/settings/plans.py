"""Each command's checked options and settings. Cheap, so that a mistake is reported before any work starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.catalog import ModelEntry, find_model
from recbole_lcdr.settings.commands import COMMANDS, command_defaults
from recbole_lcdr.settings.data import SimulatorSettings
from recbole_lcdr.settings.fields import as_list
from recbole_lcdr.settings.keys import refuse_unknown
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.resolve import Given, gather, resolve, resolve_data, resolve_each
from recbole_lcdr.settings.run import RunSettings
from recbole_lcdr.settings.sections import Settings, SourceSettings
from recbole_lcdr.settings.study import BEST, EvaluateOptions

_MOST_VALUES = 100


@dataclass(frozen=True)
class Plan:
    """Any command's arguments, checked.

    Attributes:
        options: The command's own.
        given: The other settings, as the user gave them.
        settings: In full, for each model that the command trains.
    """

    options: Any
    given: Given
    settings: list[Settings]


@dataclass(frozen=True)
class StudyPlan:
    """The arguments of ``compare`` or ``reproduce``, checked.

    Attributes:
        datasets: For each data set, each model's settings by its name, on the first split.
        split_seeds: Empty if each data set has its default split.
        baseline: A model's name, or ``best``.
    """

    options: Any
    given: Given
    datasets: list[dict[str, Settings]]
    split_seeds: list[int]
    baseline: str

    @property
    def dataset_names(self) -> list[str]:
        return [next(iter(methods.values())).data.dataset for methods in self.datasets]

    @property
    def shared(self) -> RunSettings:
        """Where the output goes, and whatever else all runs have in common."""
        return next(iter(self.datasets[0].values())).run


@dataclass(frozen=True)
class EvaluationPlan:
    """The arguments of ``evaluate``, checked."""

    options: EvaluateOptions
    source: SourceSettings

    @property
    def uses_dataset(self) -> bool:
        return self.options.randomized is None


def plan(command: str, arguments: Mapping[str, Any]) -> Plan:
    """Check the arguments of any command."""
    if command in ("compare", "reproduce"):
        study = plan_study(command, arguments)
        return Plan(study.options, study.given, [each for methods in study.datasets for each in methods.values()])
    if command == "evaluate":
        return Plan(plan_evaluation(arguments).options, {}, [])
    options, given = gather(command, arguments)
    if not COMMANDS[command].reads_data:
        refuse_unknown(given, (), command, command)
        if options.model_dir is None:
            raise ConfigError(f"{command} needs --model_dir, the folder of a finished training run.")
        return Plan(options, given, [])
    if not COMMANDS[command].trains:
        resolve_data(given, command)
        return Plan(options, given, [])
    return Plan(options, given, [resolve(given, command)])


def plan_study(command: str, arguments: Mapping[str, Any]) -> StudyPlan:
    """Check the arguments of ``compare`` or ``reproduce``, in which ``dataset`` and ``split_seed`` may be lists."""
    options, given = gather(command, arguments)
    is_best = str(options.baseline).lower() == BEST
    chosen = [find_model(model) for model in [*options.models, *([given["model"]] if "model" in given else [])]]
    wanted = command_defaults(command)["baseline"] if is_best else options.baseline
    baseline = next((entry for entry in chosen if entry.name == wanted), None) or find_model(wanted)
    papers = properties("paper")["table_3"] if command == "reproduce" else []
    entries = _distinct_models([*papers, baseline, *chosen])
    names, seeds = _each(given, "dataset") or [properties("overall")["dataset"]], _each(given, "split_seed")
    has_simulator = "synthetic" in [str(name).lower() for name in names]
    datasets = []
    for name in names:
        own = given | {"dataset": name} | ({"split_seed": seeds[0]} if seeds else {})
        if has_simulator and str(name).lower() != "synthetic":
            own = {key: value for key, value in own.items() if key not in SimulatorSettings.model_fields}
        datasets.append({settings.model.name: settings for settings in resolve_each(own, entries, command)})
    any_settings = datasets[0][baseline.name]
    split_seeds = [any_settings.replace(split_seed=seed).protocol.split_seed for seed in seeds]
    planned = StudyPlan(options, given, datasets, split_seeds, BEST if is_best else baseline.name)
    for key, values in (("dataset", planned.dataset_names), ("split_seed", split_seeds)):
        if len(set(values)) < len(values):
            raise ConfigError(f"{key} is {given[key]!r}: a value is there twice. Give each once.")
    return planned


def plan_evaluation(arguments: Mapping[str, Any]) -> EvaluationPlan:
    """Check the arguments of ``evaluate``."""
    options, given = gather("evaluate", arguments)
    source = resolve_data(given, "evaluate")
    if options.lists is None and not options.model_dir:
        raise ConfigError("evaluate needs --lists (files of user_id,rank,item_id), --model_dir (saved models) or both.")
    if ("dataset" in given) == (options.randomized is not None):
        raise ConfigError(
            "evaluate needs --dataset, to judge on its test rows, or --randomized, a file of rows that were shown at "
            "random or have a propensity, but not both."
        )
    return EvaluationPlan(options, source)


def _each(given: Given, key: str) -> list[Any]:
    """The values that were given for a key that may hold several."""
    if key not in given:
        return []
    values = list(given[key] if isinstance(given[key], range) else as_list(given[key]))
    if not 1 <= len(values) <= _MOST_VALUES:
        raise ConfigError(f"{key} has {len(values)} values; give from 1 to {_MOST_VALUES}.")
    return values


def _distinct_models(models: list[Any]) -> list[ModelEntry]:
    entries: dict[str, ModelEntry] = {}
    for entry in map(find_model, models):
        if entries.setdefault(entry.name, entry).reference != entry.reference:
            raise ConfigError(f"two of the models are called {entry.name}. Rename your class.")
    return list(entries.values())
