"""What RecBole's config files may hold, beyond the plain spelling of each value."""

import math
import re
from collections.abc import Collection
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator

from recbole_lcdr.settings.properties import properties, recbole_properties

_PRODUCT = re.compile(r"[0-9]{1,12}(\s*\*\s*[0-9]{1,12}){1,3}")


@cache
def pipeline_keys() -> frozenset[str]:
    """The keys that RecBole reads, or once read, whatever the model."""
    listed = properties("recbole_keys")
    with_defaults = recbole_properties("overall") | recbole_properties("dataset/sample")
    return frozenset([*with_defaults, *listed["without_defaults"], *listed["retired"], *listed["unsupported"]])


def stray_keys(setting: str, value: Any, own_keys: Collection[str]) -> list[str]:
    """The keys inside a nested setting that are RecBole's, but that it does not look for there.

    Such a key was indented too far, or comes from an earlier release. A misspelt key is not among them.
    """
    if not isinstance(value, dict):
        return []
    former = properties("recbole_keys")["retired_inside"][setting]
    return [key for key in value if key not in own_keys and (key in former or key in pipeline_keys())]


def without_stray_keys(setting: str, value: Any, own_keys: Collection[str]) -> Any:
    """A nested setting as RecBole reads it."""
    strays = stray_keys(setting, value, own_keys)
    return {key: inner for key, inner in value.items() if key not in strays} if strays else value


def is_unset(value: Any) -> bool:
    """Whether it is one of the ways to write that there is no value."""
    return str(value).lower() in ("none", "null", "~")


def unset_as_none(value: Any) -> Any:
    """Inside a mapping, YAML takes Python's ``None`` for a word."""
    return None if is_unset(value) else value


def multiplied(value: Any) -> Any:
    """RecBole evaluates text, so its users write a size as ``4096 * 100``."""
    is_product = isinstance(value, str) and _PRODUCT.fullmatch(value)
    return math.prod(map(int, value.split("*"))) if is_product else value


def tuple_as_list(value: Any) -> Any:
    """The text of a Python tuple, such as ``(10, 20)``, as that of a list."""
    is_tuple = isinstance(value, str) and value.startswith("(") and value.endswith(")")
    return f"[{value[1:-1]}]" if is_tuple else value


Switch = Annotated[bool, BeforeValidator(lambda value: False if is_unset(value) else value)]
