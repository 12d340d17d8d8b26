"""The base of all settings classes, and the kinds of value that they hold."""

import codecs
import os
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.properties import parse_value
from recbole_lcdr.settings.spellings import tuple_as_list

_Member = TypeVar("_Member")
_NOTHING = ("~", "None", "null")


class Section(BaseModel):
    """The settings of one concern. A subclass gives types, limits and meanings; ``properties/`` gives the defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, protected_namespaces=())

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """The section made of its own keys in ``values``, where a missing key is unset.

        Raises:
            ConfigError: Naming every value that is of the wrong type or out of range.
        """
        own = {key: values.get(key) for key in cls.model_fields}
        for key, field in cls.model_fields.items():
            is_optional = type(None) in getattr(field.annotation, "__args__", ())
            if is_optional and isinstance(own[key], str) and own[key] in _NOTHING:
                own[key] = None
        try:
            return cls.model_validate(own)
        except ValidationError as error:
            reasons = {str(fault["loc"][0]): _reason(fault) for fault in reversed(error.errors())}
            raise ConfigError(" ".join(f"{key} is {own[key]!r}: {why}." for key, why in reasons.items())) from None

    def replace(self, **changes: Any) -> Self:
        """A copy with other values, which are checked."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise ConfigError(f"unknown setting '{min(unknown)}'.")
        return self.checked(dict(iter(self)) | changes)


def checked_like(default: Any, key: str, value: Any) -> Any:
    """``value`` in the type of ``default``, for a setting that has no class to describe it."""
    if isinstance(default, str):
        return value if value is None else str(value)
    value = parse_value(tuple_as_list(value))
    if default is None or value is None:
        return value
    is_number = isinstance(default, int | float) and not isinstance(default, bool)
    kind: Any = type(default) | float if is_number else type(default)
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError:
        raise ConfigError(f"{key} is {value!r}: it should be like its default, {default!r}.") from None


def _reason(fault: Mapping[str, Any]) -> str:
    message = fault["msg"].replace("Input should", "it should").removeprefix("Value error, ").split(", unable")[0]
    inner_keys = [step for step in fault["loc"][1:] if isinstance(step, str) and step.isidentifier()]
    if fault["type"] == "extra_forbidden":
        return f"'{inner_keys[-1]}' is not one of its keys"
    return message


def as_list(value: Any) -> Any:
    """A flag's ``a,b`` or ``[a, b]``, or a single value, as a list."""
    if isinstance(value, str):
        inner = value.strip().removeprefix("[").removesuffix("]")
        return [part.strip().strip("'\"") for part in inner.split(",") if part.strip()]
    return value if isinstance(value, list | tuple) else [value]


def _as_path(value: Any) -> Any:
    return os.path.abspath(os.path.expanduser(value)) if isinstance(value, str | os.PathLike) and value else value


def as_separator(value: Any) -> Any:
    """A tab is hard to type in a flag."""
    return "\t" if value in ("\\t", "tab") else value


def _known_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError as error:
        raise ValueError(str(error)) from None
    return name


ListOf = Annotated[list[_Member], BeforeValidator(as_list)]
FilledListOf = Annotated[list[_Member], BeforeValidator(as_list), Field(min_length=1)]
Nested = Annotated[_Member, BeforeValidator(parse_value)]  # In a flag, it is written as YAML.

Text = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Location = Annotated[str, Field(min_length=1), BeforeValidator(_as_path)]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
Seed = Annotated[int, Field(ge=0, le=2**32 - 1001)]
Count = Annotated[int, Field(ge=1, le=10**7)]
CountFromZero = Annotated[int, Field(ge=0, le=10**7)]
Width = Annotated[int, Field(ge=1, le=2048)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Weight = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
