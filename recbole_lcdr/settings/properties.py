"""Reading YAML: the defaults in ``properties/`` and users' own files."""

import copy
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from recbole_lcdr.errors import ConfigError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package; a checkout holds it beside the package.
PROPERTIES = _PACKAGE / "properties" if (_PACKAGE / "properties").is_dir() else _PACKAGE.parent / "properties"


class _Loader(yaml.SafeLoader):
    """Reads ``1e-3`` as a number, as RecBole does. Plain YAML takes it for text."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[-+]?[0-9][0-9.]*[eE][-+]?[0-9]+$"), None)


def parse_value(value: object) -> Any:
    """Text as the number, list or mapping that it spells in YAML; anything else as it is. Nothing is evaluated."""
    if not isinstance(value, str):
        return value
    try:
        return None if value == "None" else yaml.load(value, _Loader)
    except (ValueError, yaml.YAMLError):
        return value


def recbole_folder() -> Path:
    """Where RecBole is installed, found without importing it."""
    spec = find_spec("recbole")
    if spec is None or spec.origin is None:
        raise ConfigError("RecBole is not installed. Run `pip install .` in this project's folder.")
    return Path(spec.origin).parent


def read_yaml(path: Path) -> dict[str, Any]:
    """The keys and values of a config file."""
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, yaml.YAMLError) as error:
        raise ConfigError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict | None):
        raise ConfigError(f"{path} must hold lines of the form 'key: value'.")
    return {str(key): value for key, value in (content or {}).items()}


def properties(name: str) -> dict[str, Any]:
    """The content of ``properties/<name>.yaml``, or nothing if there is no such file."""
    return copy.deepcopy(_cached(PROPERTIES / f"{name}.yaml"))


def recbole_properties(name: str) -> dict[str, Any]:
    """The same for RecBole's own ``properties/`` folder."""
    return copy.deepcopy(_cached(recbole_folder() / "properties" / f"{name}.yaml"))


@cache
def _cached(path: Path) -> dict[str, Any]:
    return read_yaml(path) if path.is_file() else {}
