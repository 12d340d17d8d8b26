"""Search spaces, and the trials that they give."""

import itertools
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.catalog import ModelEntry
from recbole_lcdr.settings.keys import refuse_unknown
from recbole_lcdr.settings.properties import read_yaml

_ARITY = {"uniform": 2, "loguniform": 2, "quniform": 3}
_HYPER_LINE = re.compile(r"(\w+)\s+(\w+)\s+(.+)")


@dataclass(frozen=True)
class Range:
    """Numbers from ``low`` to ``high``, evenly or evenly in the logarithm, on multiples of ``step`` if it is set."""

    low: float
    high: float
    log: bool = False
    step: float | None = None

    def draw(self, rng: np.random.Generator) -> float:
        if self.log:
            return self.snap(math.exp(rng.uniform(math.log(self.low), math.log(self.high))))
        return self.snap(rng.uniform(self.low, self.high))

    def clip(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def snap(self, value: float) -> float:
        """The nearest value that a trial may have, in six digits at most."""
        value = round(value / self.step) * self.step if self.step else value
        value = float(f"{self.clip(value):.6g}")
        return int(value) if self.step and value.is_integer() else value


Space = dict[str, list | Range]
Point = dict[str, Any]  # A value for each setting of a space. Which settings those are is up to the user.


def load_space(params_file: str | None, model: ModelEntry, fixed: Collection[str]) -> Space:
    """The file's space, or the model's own without the settings that the user has ``fixed``."""
    if params_file:
        written = _read(Path(params_file))
    else:
        written = {key: values for key, values in model.space.items() if key not in fixed}
    if not written:
        raise ConfigError(f"there is nothing to search for {model.name}. List settings in a --params_file.")
    refuse_unsearchable(written, model)
    return {key: _dimension(key, values, model) for key, values in written.items()}


def refuse_unsearchable(keys: Collection[str], model: ModelEntry) -> None:
    """Only a model's own settings can be searched: any other would change what the trials are compared on."""
    refuse_unknown(keys, model.defaults, "train", f"a search of {model.name}")


def grid_size(space: Space) -> float:
    """Infinite if a setting has a range."""
    return math.prod(len(values) if isinstance(values, list) else math.inf for values in space.values())


def grid_points(space: Space) -> Iterator[Point]:
    """Every point of a space that has only lists."""
    lists = [values for values in space.values() if isinstance(values, list)]
    return (dict(zip(space, values, strict=True)) for values in itertools.product(*lists))


def random_points(space: Space, seed: int) -> Iterator[Point]:
    """Distinct points, in an order that does not depend on how many are taken."""
    rng, seen = np.random.default_rng(seed), set()
    # Ranges with a step may hold fewer points than are asked for.
    for _ in range(10**6):
        point = {key: _draw(values, rng) for key, values in space.items()}
        if repr(point) not in seen:
            seen.add(repr(point))
            yield point


def _draw(values: list | Range, rng: np.random.Generator) -> Any:
    return values.draw(rng) if isinstance(values, Range) else values[rng.integers(len(values))]


def _read(path: Path) -> dict[str, Any]:
    try:
        lines = [line.partition("#")[0].strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"cannot read params_file: {error}") from None
    lines = [line for line in lines if line]
    if not (lines and _HYPER_LINE.fullmatch(lines[0])):
        return read_yaml(path)
    return dict(_hyper_line(line, path) for line in lines)


def _hyper_line(line: str, path: Path) -> tuple[str, Any]:
    """A line of RecBole's ``hyper.test``: name, kind, values. Its loguniform bounds are natural logarithms."""
    try:
        key, kind, text = _HYPER_LINE.fullmatch(line).groups()  # type: ignore[union-attr]
        values = yaml.safe_load(text if text.startswith("[") else f"[{text.strip('()')}]")
        return key, {kind: [math.exp(float(value)) for value in values] if kind == "loguniform" else values}
    except (AttributeError, TypeError, ValueError, OverflowError, yaml.YAMLError):
        raise ConfigError(
            f"{path}: cannot read {line!r}. A line looks like 'learning_rate choice [0.01, 0.001]'."
        ) from None


def _dimension(key: str, written: Any, model: ModelEntry) -> list | Range:
    """A list, a single value, or ``{kind: values}``."""
    names_its_kind = isinstance(written, dict) and len(written) == 1
    [(kind, values)] = written.items() if names_its_kind else [("choice", written)]
    if kind == "choice" and values != []:
        choices = [model.checked(key, value) for value in (values if isinstance(values, list) else [values])]
        return list({repr(value): value for value in choices}.values())
    numbers = _range_numbers(kind, values)
    if numbers is None:
        raise ConfigError(
            f"the space of '{key}' is {written!r}. Give a list of values, {{uniform: [low, high]}}, "
            "{loguniform: [low, high]} with low above 0, or {quniform: [low, high, step]}."
        )
    low, high, *given_step = numbers
    ends = [model.checked(key, low), model.checked(key, high)]
    step_of_its_type = 1 if all(isinstance(end, int) for end in ends) else None
    return Range(low, high, log=kind == "loguniform", step=given_step[0] if given_step else step_of_its_type)


def _range_numbers(kind: str, values: Any) -> list[float] | None:
    """Low, high and perhaps a step; None unless they make a range of this kind."""
    try:
        low, high, *step = numbers = [float(value) for value in values]
    except (TypeError, ValueError):
        return None
    floor = 0 if kind == "loguniform" else -math.inf
    is_range = len(numbers) == _ARITY.get(kind) and floor < low < high < math.inf and min(step, default=1) > 0
    return numbers if is_range else None
