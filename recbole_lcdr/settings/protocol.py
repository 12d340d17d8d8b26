"""How rows are filtered and split, and what they are ranked among."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from recbole_lcdr.settings.fields import ListOf, Nested, Number, Section, Seed, Text, Weight
from recbole_lcdr.settings.properties import parse_value
from recbole_lcdr.settings.spellings import Switch, is_unset, without_stray_keys

_BOUND = r"\s*[-+]?((?i:inf|infinity)|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)\s*"
_INTERVAL = rf"\s*[\[(]{_BOUND},{_BOUND}[\])]\s*"
_MODE = r"full|labeled|(uni|pop)[1-9][0-9]{0,3}"


def _as_intervals(value: Any) -> Any:
    # Without quotes, YAML reads the interval [3,5] as a list.
    return f"[{value[0]},{value[1]}]" if isinstance(value, list) and len(value) == 2 else value


def checked_intervals(value: Any) -> str:
    """RecBole's way to write ranges of numbers, such as ``[5,inf)`` or ``(0,2];[4,5]``."""
    text = _as_intervals(value)
    if not (isinstance(text, str) and all(re.fullmatch(_INTERVAL, part) for part in text.split(";"))):
        raise ValueError('it should be an interval such as "[5,inf)"')
    return "".join(text.split())


def _checked_mode(mode: str) -> str:
    if not re.fullmatch(_MODE, mode):
        raise ValueError("a mode is full, labeled, or uniN or popN with N up to 9999")
    return mode


Intervals = Annotated[str, BeforeValidator(checked_intervals)]
Mode = Annotated[str, AfterValidator(_checked_mode)]
LeaveOneOut = Literal["valid_and_test", "valid_only", "test_only"]


class Modes(BaseModel):
    """What the rows of each part are ranked among."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    valid: Mode
    test: Mode


class EvalArgs(BaseModel):
    """RecBole's ``eval_args``, with RecBole's defaults for the keys that are left out."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    split: dict[Literal["RS", "LS"], list[Weight] | LeaveOneOut] = {"RS": [0.8, 0.1, 0.1]}
    group_by: Literal["user", "none"] = "user"
    order: Literal["RO", "TO"] = "RO"
    mode: Modes = Modes(valid="full", test="full")

    @model_validator(mode="before")
    @classmethod
    def _as_recbole_reads_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        own = without_stray_keys("eval_args", given, cls.model_fields)
        # Beside benchmark_filename RecBole reads neither of these, and files unset them.
        return {key: value for key, value in own.items() if not (key in ("split", "order") and is_unset(value))}

    @field_validator("split", mode="before")
    @classmethod
    def _three_parts(cls, given: Any) -> Any:
        split = parse_value(given)
        if not isinstance(split, dict):
            return split
        if "TS" in split:
            raise ValueError("the split TS came with RecBole 1.2.1 and cannot be honoured; use RS with order TO")
        ratios = split.get("RS")
        if isinstance(ratios, list | tuple) and len(ratios) == 2:
            training, test = ratios
            return split | {"RS": [training, 0, test]}
        return split

    @field_validator("split")
    @classmethod
    def _one_way_to_split(cls, split: dict[str, Any]) -> dict[str, Any]:
        ratios = split.get("RS")
        is_by_ratio = isinstance(ratios, list) and len(ratios) == 3 and ratios[0] > 0
        if len(split) != 1 or not (is_by_ratio or isinstance(split.get("LS"), str)):
            raise ValueError("split should look like {RS: [0.8, 0.1, 0.1]} or {LS: valid_and_test}")
        return split

    @field_validator("group_by", mode="before")
    @classmethod
    def _no_grouping(cls, group_by: Any) -> Any:
        return "none" if is_unset(group_by) else group_by

    @field_validator("mode", mode="before")
    @classmethod
    def _mode_of_each_part(cls, mode: Any) -> Any:
        if isinstance(mode, dict):
            either = mode.get("valid", mode.get("test", "full"))
            return {"valid": either, "test": either} | mode
        return {"valid": mode, "test": mode} if isinstance(mode, str) else mode

    @property
    def uses_labels(self) -> bool:
        """Whether ratings decide what a like is. In every other mode RecBole takes each row for one."""
        return "labeled" in (self.mode.valid, self.mode.test)


class ProtocolSettings(Section):
    """The filters and the split."""

    split_seed: Seed = Field(description="Seed of the split; with eval_args, default seed")
    test_share: Number = Field(gt=0, lt=1, description="Share of the randomised or held-out users kept for the test")
    eval_args: Nested[EvalArgs | None] = Field(
        description="RecBole's split, order, group_by and mode, in place of the default protocol"
    )
    repeatable: Switch = Field(description="Whether a user's earlier items stay among the candidates")
    rm_dup_inter: Nested[Literal["first", "last", False] | None] = Field(
        description="Keep only the first or last row of each repeated pair; False keeps none of them, as in RecBole"
    )
    val_interval: Nested[dict[str, Any] | None] = Field(
        description='Keep rows whose columns lie in these ranges or lists: {rating: "[3,inf)"}'
    )
    user_inter_num_interval: Intervals | None = Field(description='Keep users with this many rows: "[5,inf)"')
    item_inter_num_interval: Intervals | None = Field(description="Keep items with this many rows")
    filter_inter_by_user_or_item: Switch = Field(
        description="With eval_args or a filter, drop rows whose user or item a file in load_col lacks"
    )
    normalize_all: bool | None = Field(description="Scale times to 0-1 before RecBole orders them in 32 bits")
    normalize_field: ListOf[Text] | None = Field(description="The same, if it names the time column")

    @property
    def has_filters(self) -> bool:
        """Whether any of RecBole's filters may drop a row."""
        counts = (self.user_inter_num_interval, self.item_inter_num_interval)
        limits_counts = any(interval not in (None, "[0,inf)") for interval in counts)
        return self.rm_dup_inter is not None or bool(self.val_interval) or limits_counts
