"""Finding a model by name, and the settings that it honours."""

import hashlib
import inspect
import runpy
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from recbole_lcdr.errors import ConfigError, suggestion
from recbole_lcdr.settings.fields import checked_like
from recbole_lcdr.settings.properties import PROPERTIES, properties, recbole_folder, recbole_properties
from recbole_lcdr.settings.training import GradientSettings, MethodSettings

_STOCK_FAMILY = "RecBole"


@dataclass(frozen=True)
class ModelEntry:
    """A model that can be trained. Built-in and RecBole models are not imported until ``load``.

    Attributes:
        reference: What ``--model`` must say to get this model again.
        source: The class, or where to import it from.
        schema: The class of its settings.
        defaults: The default of every setting that it honours.
        space: What ``tune`` searches.
        family: The entry of ``model_settings`` that applies to it in a data set's defaults.
        information: What it learns from: log, features, propensities or randomized. Tables group methods by it.
        code_digest: Changes when the file of a user's model does.
    """

    name: str
    reference: str
    source: str | type
    schema: type[MethodSettings]
    defaults: dict[str, Any]
    space: dict[str, Any] = field(default_factory=dict)
    family: str = ""
    information: str = "log"
    code_digest: str = ""

    @property
    def declared(self) -> dict[str, Any]:
        """The defaults of the settings that ``schema`` does not describe."""
        return {key: value for key, value in self.defaults.items() if key not in self.schema.model_fields}

    @property
    def is_builtin(self) -> bool:
        """Whether it is one of this project's models."""
        return isinstance(self.source, str) and self.source.startswith("recbole_lcdr.")

    def checked(self, key: str, value: Any) -> Any:
        """A value for one of its settings, in plain types. A declared setting takes the type of its default."""
        if key in self.schema.model_fields:
            return self.schema.checked({**self.defaults, key: value}).model_dump()[key]
        return checked_like(self.defaults.get(key), key, value)

    def load(self) -> type:
        """The model's class."""
        return self.source if isinstance(self.source, type) else _imported(self.source)


def builtin_names() -> list[str]:
    """This project's models."""
    return sorted(path.stem for path in (PROPERTIES / "model").glob("*.yaml"))


def find_model(model: Any) -> ModelEntry:
    """Resolve a name in any letter case, ``path/to/file.py:Class``, or a class."""
    if isinstance(model, ModelEntry):
        return model
    if isinstance(model, type):
        return _from_class(model)
    model = str(model)
    if ".py:" in model or model.endswith(".py"):
        return _from_file(model)
    # RecBole's Pop counts an item once per batch, which ranks no better than chance on small data.
    wanted = "popularity" if model.lower() == "pop" else _plain(model)
    for names, build in ((builtin_names(), _builtin), (stock_names(), _stock)):
        for name in names:
            if _plain(name) == wanted:
                return build(name)
    raise ConfigError(
        f"unknown model '{model}'.{suggestion(model, builtin_names() + stock_names())} "
        f"Choose {', '.join(builtin_names())}, a RecBole general model, or path/to/file.py:Class."
    )


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


def _builtin(name: str) -> ModelEntry:
    own = properties(f"model/{name}")
    defaults: dict[str, Any] = {}
    space: dict[str, Any] = {}
    for layer in [*(properties(f"part/{part}") for part in own.get("parts", [])), own]:
        defaults |= layer.get("settings", {})
        space |= layer.get("search_space", {})
    schema = _imported(f"recbole_lcdr.settings.{own['schema']}")
    source = f"recbole_lcdr.models.{own['class']}"
    return ModelEntry(name, name, source, schema, defaults, space, name, own.get("information", "log"))


def _imported(source: str) -> Any:
    module, _, name = source.partition(":")
    return getattr(import_module(module), name)


def stock_names() -> list[str]:
    """RecBole's general models."""
    root = recbole_folder()
    modules = {path.stem for path in (root / "model/general_recommender").glob("*.py")}
    with_settings = [path.stem for path in (root / "properties/model").glob("*.yaml")]
    return sorted({name for name in with_settings if name.lower() in modules} | {"Random"})


def _stock(name: str) -> ModelEntry:
    shared, own = properties("part/stock"), recbole_properties(f"model/{name}")
    source = f"recbole.model.general_recommender.{name.lower()}:{name}"
    if name in shared["closed_form"]:
        return ModelEntry(name, name, source, MethodSettings, own, shared["closed_form"][name], _STOCK_FAMILY)
    defaults = properties("part/adam")["settings"] | shared["settings"] | own
    return ModelEntry(name, name, source, GradientSettings, defaults, shared["search_space"], _STOCK_FAMILY)


def _from_file(reference: str) -> ModelEntry:
    file, _, name = reference.rpartition(":")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise ConfigError(f"cannot find the model '{reference}'. Give an existing file as path/to/file.py:Class.")
    members = _run_file(path, _digest(path))
    if not isinstance(members.get(name), type):
        raise ConfigError(f"{path} defines no class '{name}'.{suggestion(name, members)}")
    return _from_class(members[name], path)


@cache
def _run_file(path: Path, digest: str) -> dict[str, Any]:
    """Import a model file without leaving it in ``sys.modules``, so that its classes travel to workers by value."""
    try:
        return runpy.run_path(str(path), run_name=f"user_model_{digest}")
    except Exception as error:
        raise ConfigError(f"importing {path} failed: {type(error).__name__}: {error}") from error


def _from_class(model: type, file: Path | None = None) -> ModelEntry:
    lineage = [f"{parent.__module__}:{parent.__name__}" for parent in model.__mro__]
    if "recbole.model.abstract_recommender:GeneralRecommender" not in lineage:
        raise ConfigError(f"{model.__name__} must derive from DebiasModel or RecBole's GeneralRecommender.")
    shipped = {entry.source: entry for entry in [*map(_builtin, builtin_names()), *map(_stock, stock_names())]}
    if lineage[0] in shipped:
        return shipped[lineage[0]]
    fallback = _builtin("MF") if "recbole_lcdr.models.base:DebiasModel" in lineage else _stock("BPR")
    parent = next((shipped[source] for source in lineage if source in shipped), fallback)
    defaults = dict(parent.defaults)
    for ancestor in reversed(model.__mro__):
        defaults |= vars(ancestor).get("defaults", {})
    file = file or Path(getattr(inspect.getmodule(model), "__file__", "interactive")).resolve()
    return ModelEntry(
        name=model.__name__,
        reference=f"{file}:{model.__name__}",
        source=model,
        schema=parent.schema,
        defaults=defaults,
        space=getattr(model, "search_space", parent.space),
        family=parent.family,
        information=getattr(model, "information", parent.information),
        code_digest=_digest(file) if file.is_file() else "",
    )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
