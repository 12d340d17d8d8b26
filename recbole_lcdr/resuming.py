"""Going on from the checkpoints, runs or trials that a folder holds."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, JsonValue

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.files import read_json
from recbole_lcdr.ownership import remove
from recbole_lcdr.settings.identity import Identity

Record = TypeVar("Record", bound=BaseModel)
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resumption:
    """The rule by which earlier work in ``folder`` is used, refused or, with ``overwrite``, deleted."""

    folder: Path
    overwrite: bool

    def keeps(self, stored: Mapping[Path, Mapping[str, JsonValue]], wanted: Identity, is_complete: bool) -> bool:
        """Whether the files of one method's earlier work stand. If not, they have been deleted.

        Args:
            stored: Each file, with the identity that it holds.
            wanted: The identity of the work that is asked for.
            is_complete: Whether nothing would have to be added to them. Only then can outdated work stand.

        Raises:
            ConfigError: If they cannot stand, and may not be deleted.
        """
        differences = [wanted.difference_from(identity) for identity in stored.values()]
        changes = next((difference.changes for difference in differences if difference.changes), [])
        if not changes and not any(difference.is_outdated for difference in differences):
            return True
        if self.overwrite:
            for file in stored:
                remove(file)
            return False
        if changes:
            raise ConfigError(
                f"{self.folder} holds work done with other settings ({'; '.join(changes[:4])}). "
                "Choose another output_dir, or add --overwrite to do it again."
            )
        outdated = (
            f"{self.folder} holds work from release 0.1.0, when {wanted.values['model']} may have scored otherwise"
        )
        if not is_complete:
            raise ConfigError(
                f"{outdated}, so nothing can be added to it. "
                "Choose another output_dir, or add --overwrite to do it again."
            )
        logger.warning("%s. Its figures are shown as they were; add --overwrite to do it again.", outdated)
        return True


def read_record(file: Path, kind: type[Record]) -> Record:
    try:
        return kind.model_validate(read_json(file))
    except ValueError:
        raise ConfigError(f"{file} is damaged. Delete it, and that work will be done again.") from None
