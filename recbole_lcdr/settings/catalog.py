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
from recbole_lcdr.settings.properties import PROPERTIES, properties, read_yaml, recbole_folder


@dataclass(frozen=True)
class ModelEntry:
    """A model that can be trained. Built-in and RecBole models are not imported until ``load``."""

    name: str
    reference: str  # What `--model` must say to get this model again.
    source: str | type
    defaults: dict[str, Any]
    space: dict[str, Any] = field(default_factory=dict)
    family: str = ""  # The built-in model whose per-data-set defaults apply.
    code_digest: str = ""

    def load(self) -> type:
        if isinstance(self.source, type):
            return self.source
        module, _, name = self.source.partition(":")
        return getattr(import_module(module), name)


def builtin_names() -> list[str]:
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
    for names, build in ((builtin_names(), _builtin), (_stock_names(), _stock)):
        for name in names:
            if _plain(name) == wanted:
                return build(name)
    raise ConfigError(
        f"unknown model '{model}'.{suggestion(model, builtin_names() + _stock_names())} "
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
    return ModelEntry(name, name, f"recbole_lcdr.models.{own['class']}", defaults, space, family=name)


def _stock_names() -> list[str]:
    root = recbole_folder()
    modules = {path.stem for path in (root / "model/general_recommender").glob("*.py")}
    return sorted(path.stem for path in (root / "properties/model").glob("*.yaml") if path.stem.lower() in modules)


def _stock(name: str) -> ModelEntry:
    shared = properties("part/stock")
    path = recbole_folder() / f"properties/model/{name}.yaml"
    own = read_yaml(path) if path.is_file() else {}
    if name in shared["closed_form"]:
        defaults, space = own, shared["closed_form"][name]
    else:
        defaults, space = properties("part/adam")["settings"] | shared["settings"] | own, shared["search_space"]
    return ModelEntry(name, name, f"recbole.model.general_recommender.{name.lower()}:{name}", defaults, space)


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
    shipped = {entry.source: entry for entry in [*map(_builtin, builtin_names()), *map(_stock, _stock_names())]}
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
        defaults=defaults,
        space=getattr(model, "search_space", parent.space),
        family=parent.family,
        code_digest=_digest(file) if file.is_file() else "",
    )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
