"""Whether stored work was done with the settings, the data and the method that are now asked for."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue

from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.resolve import resolve
from recbole_lcdr.settings.sections import Settings

# Release 0.1.0 wrote no format.
_FORMAT = 2
# These say where and how a run happens, or what is done after its figures are taken, not what they come to.
_INCIDENTAL = {
    *("output_dir", "data_path", "raw_path", "tensorboard_dir"),
    *("show_progress", "use_gpu", "gpu_id", "metric_decimal_place", "refit"),
}


@dataclass(frozen=True)
class Difference:
    """How stored work differs from what is asked for.

    Attributes:
        changes: A phrase for each setting that differs, and for the data.
        is_outdated: Whether an earlier release did it, in which the method or its defaults were different.
    """

    changes: list[str]
    is_outdated: bool = False


class Identity:
    """Everything that decides a run's result.

    Args:
        settings: The run's settings.
        data_digest: The digest of its split.
        **others: What else decides it, such as the space of a search. These take the place of settings of their name.

    Attributes:
        values: All of that, as it is stored with the work.
    """

    def __init__(self, settings: Settings, data_digest: str, **others: JsonValue) -> None:
        self._settings = settings
        model = settings.model
        self.values = _decisive(settings) | {"model": model.name, "model code": model.code_digest, "data": data_digest}
        self.values |= others | {"format": _FORMAT}

    def difference_from(self, stored: Mapping[str, JsonValue]) -> Difference:
        """Compare with the ``values`` that were stored with some earlier work."""
        if "format" in stored:
            return Difference(self._changes(stored))
        return self._difference_from_first_release(stored)

    def _changes(self, stored: Mapping[str, JsonValue]) -> list[str]:
        changed = [key for key in {**stored, **self.values} if stored.get(key) != self.values.get(key)]
        return [
            "the rows, or their split into training, validation and test, differ"
            if key == "data"
            else f"{key} was {stored.get(key)}, is now {self.values.get(key)}"
            for key in changed
        ]

    def _difference_from_first_release(self, stored: Mapping[str, JsonValue]) -> Difference:
        """Compare with what the command that gave ``stored`` would ask for today."""
        release, model = properties("first_release"), self._settings.model
        is_outdated = (model.family or model.name) not in release["unchanged_models"]
        former = release["former_defaults"] | release["former_defaults_on"].get(self._settings.data.dataset, {})
        # Settings that did not exist then are at their defaults.
        today = self.values | {key: value for key, value in self._defaults.items() if key in self.values}
        for key in stored.keys() & today.keys():
            then, default = stored[key], today[key]
            if isinstance(then, dict) and isinstance(default, dict):
                then = default | then
            if then != self.values[key] and then in former.get(key, ()):
                is_outdated = True
            else:
                today[key] = then
        return Difference(self._changes(today), is_outdated)

    @cached_property
    def _defaults(self) -> dict[str, JsonValue]:
        return _decisive(resolve({"model": self._settings.model, "dataset": self._settings.data.dataset}))


def _decisive(settings: Settings) -> dict[str, JsonValue]:
    decisive = {key: value for key, value in settings.flat().items() if key not in _INCIDENTAL}
    return json.loads(json.dumps(decisive))  # As it will come back from a file: a tuple as a list, a key as text.
