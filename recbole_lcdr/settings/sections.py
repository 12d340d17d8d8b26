"""The checked settings of a data set, and of one model's run on it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from recbole_lcdr.errors import ConfigError, suggestion
from recbole_lcdr.settings.catalog import ModelEntry
from recbole_lcdr.settings.data import DataSettings, SimulatorSettings
from recbole_lcdr.settings.fields import Section
from recbole_lcdr.settings.protocol import ProtocolSettings
from recbole_lcdr.settings.run import RunSettings
from recbole_lcdr.settings.training import MethodSettings


@dataclass(frozen=True)
class SourceSettings:
    """All that decides a data set's rows and their split. ``simulator`` is None unless the data set is simulated."""

    data: DataSettings
    simulator: SimulatorSettings | None
    protocol: ProtocolSettings

    def flat(self) -> dict[str, Any]:
        """Every key with its value, in plain types, as a config file would have them."""
        return {key: value for section in self._sections().values() for key, value in section.model_dump().items()}

    def replace(self, **changes: Any) -> Self:
        """A copy in which some keys, of any section, have other values. They are checked."""
        known = self.flat()
        for key in changes.keys() - known.keys():
            raise ConfigError(f"unknown setting '{key}'.{suggestion(key, known)}")
        sections: dict[str, Any] = {}
        for name, section in self._sections().items():
            if own := {key: value for key, value in changes.items() if key in type(section).model_fields}:
                sections[name] = section.replace(**own)
        return dataclasses.replace(self, **sections)

    def _sections(self) -> dict[str, Section]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Section)}


@dataclass(frozen=True)
class Settings(SourceSettings):
    """All the settings of one model's run.

    Attributes:
        method: The model's own settings, of the class that its YAML names.
        declared: The settings that a user's model lists in ``defaults``, or one of RecBole's in its YAML.
    """

    model: ModelEntry
    run: RunSettings
    method: MethodSettings
    declared: Mapping[str, Any]

    def flat(self) -> dict[str, Any]:
        return super().flat() | dict(self.declared) | {"model": self.model.reference}

    def replace(self, **changes: Any) -> Self:
        if "model" in changes:
            raise ConfigError("another model has other settings; resolve them anew.")
        changed = super().replace(**changes)
        declared = {key: self.model.checked(key, changes.get(key, value)) for key, value in self.declared.items()}
        return dataclasses.replace(changed, run=changed.run.with_checked_metrics(), declared=declared)
