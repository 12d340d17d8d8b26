"""Search spaces, and the trials that they give."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.catalog import ModelEntry
from recbole_lcdr.settings.keys import refuse_unknown
from recbole_lcdr.settings.properties import read_yaml
from recbole_lcdr.settings.sections import Settings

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

    def snap(self, value: float) -> float:
        value = round(value / self.step) * self.step if self.step else value
        value = float(f"{min(max(value, self.low), self.high):.6g}")
        return int(value) if self.step and value.is_integer() else value


Space = dict[str, list | Range]


def load_space(params_file: str | None, model: ModelEntry, fixed: Mapping[str, Any]) -> Space:
    """The file's space, or the model's own without the settings that the user has ``fixed``."""
    written = _read(Path(params_file)) if params_file else {k: v for k, v in model.space.items() if k not in fixed}
    if not written:
        raise ConfigError(f"there is nothing to search for {model.name}. List settings in a --params_file.")
    refuse_unknown(written, model.defaults, "train", f"a search of {model.name}")
    return {key: _dimension(key, value, model) for key, value in written.items()}


def grid_size(space: Space) -> float:
    return math.prod(len(values) if isinstance(values, list) else math.inf for values in space.values())


def grid_points(space: Space) -> Iterator[Settings]:
    lists: Any = space.values()
    return (dict(zip(space, values, strict=True)) for values in itertools.product(*lists))


def random_points(space: Space, seed: int) -> Iterator[Settings]:
    """Distinct points, in an order that does not depend on how many are taken."""
    rng, seen = np.random.default_rng(seed), set()
    # Ranges with a step may hold fewer points than are asked for.
    for _ in range(10**6):
        point = {key: v[rng.integers(len(v))] if isinstance(v, list) else v.draw(rng) for key, v in space.items()}
        if repr(point) not in seen:
            seen.add(repr(point))
            yield point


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
    kind, values = (
        next(iter(written.items())) if isinstance(written, dict) and len(written) == 1 else ("choice", written)
    )
    if kind == "choice" and values != []:
        checked = [model.checked(key, value) for value in (values if isinstance(values, list) else [values])]
        return list({repr(value): value for value in checked}.values())
    try:
        low, high, *step = map(float, values)
        if len(values) != _ARITY[kind] or not -math.inf < low < high < math.inf or min(step, default=1) <= 0:
            raise ValueError
        if kind == "loguniform" and low <= 0:
            raise ValueError
    except (KeyError, TypeError, ValueError):
        raise ConfigError(
            f"the space of '{key}' is {written!r}. Give a list of values, {{uniform: [low, high]}}, "
            "{loguniform: [low, high]} with low above 0, or {quniform: [low, high, step]}."
        ) from None
    is_whole = isinstance(model.checked(key, low), int) & isinstance(model.checked(key, high), int)
    return Range(low, high, kind == "loguniform", step[0] if step else 1 if is_whole else None)
