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
        is_outdated: Whether an earlier release did it, in which the method gave other results.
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
        model = self._settings.model
        is_unchanged = (model.family or model.name) in properties("first_release")["unchanged_models"]
        return Difference(self._changes(self._from_first_release(stored)), is_outdated=not is_unchanged)

    def _changes(self, stored: Mapping[str, JsonValue]) -> list[str]:
        changed = [key for key in {**stored, **self.values} if stored.get(key) != self.values.get(key)]
        return [
            "the rows, or their split into training, validation and test, differ"
            if key == "data"
            else f"{key} was {stored.get(key)}, is now {self.values.get(key)}"
            for key in changed
        ]

    def _from_first_release(self, stored: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
        """What the command that gave ``stored`` would ask for today: what it left to the defaults, it still does."""
        former_defaults = properties("first_release")["former_defaults"]
        chosen = {
            key: value
            for key, value in stored.items()
            if key in self.values and (value == self.values[key] or value not in former_defaults.get(key, ()))
        }
        return self.values | {key: value for key, value in self._defaults.items() if key in self.values} | chosen

    @cached_property
    def _defaults(self) -> dict[str, JsonValue]:
        return _decisive(resolve({"model": self._settings.model, "dataset": self._settings.data.dataset}))


def _decisive(settings: Settings) -> dict[str, JsonValue]:
    decisive = {key: value for key, value in settings.flat().items() if key not in _INCIDENTAL}
    return json.loads(json.dumps(decisive))  # As it will come back from a file: a tuple as a list, a key as text.
