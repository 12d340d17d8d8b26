"""Reading YAML: the defaults in ``properties/`` and users' own files."""

import copy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from recbole_lcdr.errors import ConfigError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the folder inside the package; a checkout holds it beside the package.
PROPERTIES = _PACKAGE / "properties" if (_PACKAGE / "properties").is_dir() else _PACKAGE.parent / "properties"


def recbole_folder() -> Path:
    """Where RecBole is installed, found without importing it."""
    spec = find_spec("recbole")
    if spec is None or spec.origin is None:
        raise ConfigError("RecBole is not installed. Run `pip install .` in this project's folder.")
    return Path(spec.origin).parent


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise ConfigError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict | None):
        raise ConfigError(f"{path} must hold lines of the form 'key: value'.")
    return {str(key): value for key, value in (content or {}).items()}


def properties(name: str) -> dict[str, Any]:
    """The content of ``properties/<name>.yaml``, or nothing if there is no such file."""
    return copy.deepcopy(_cached(name))


@cache
def _cached(name: str) -> dict[str, Any]:
    path = PROPERTIES / f"{name}.yaml"
    return read_yaml(path) if path.is_file() else {}
