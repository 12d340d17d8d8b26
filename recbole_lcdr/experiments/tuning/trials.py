"""The trials of a search, each kept as a file as it ends.

The files are plain JSON and Tune's own state is thrown away, so resuming unpickles nothing and needs no storage that
the cluster shares.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, JsonValue

from recbole_lcdr.experiments.tuning.space import Point
from recbole_lcdr.files import write_json
from recbole_lcdr.ownership.work import TRIAL_RECORDS
from recbole_lcdr.resuming import Resumption, read_record
from recbole_lcdr.settings.identity import Identity

Status = Literal["finished", "stopped early", "failed"]


class TrialRecord(BaseModel):
    """One trial that has ended.

    Attributes:
        trial: Its number, from 0.
        settings: Its point of the search space.
        identity: What all trials of one search have in common.
        score: Its best validation score; None if it failed.
        measure: What that score is, such as ndcg@5.
        failure: The reason, if it failed.
    """

    model_config = ConfigDict(frozen=True)

    trial: int
    settings: Point
    identity: dict[str, JsonValue]
    status: Status
    score: float | None
    measure: str | None = None
    epochs: int
    seconds: float
    failure: str


class Trials:
    """The ended trials in a search's folder. Trial ``n`` has ended once ``trials/n.json`` exists."""

    def __init__(self, folder: Path, identity: Identity, n_wanted: int, overwrite: bool) -> None:
        self.folder, self.identity, self.n_wanted = folder, identity, n_wanted
        stored = {file: read_record(file, TrialRecord) for file in folder.glob(TRIAL_RECORDS)}
        self._by_number = {record.trial: record for record in stored.values()}
        identities = {file: record.identity for file, record in stored.items()}
        if not Resumption(folder, overwrite).keeps(identities, identity, is_complete=not self.missing()):
            self._by_number.clear()

    @property
    def ended(self) -> list[TrialRecord]:
        return [self._by_number[number] for number in sorted(self._by_number)]

    def missing(self) -> list[int]:
        return [number for number in range(self.n_wanted) if number not in self._by_number]

    def add(self, record: TrialRecord) -> None:
        write_json(self.folder / "trials" / f"{record.trial}.json", record.model_dump())
        self._by_number[record.trial] = record

    @property
    def score_name(self) -> str:
        """The heading of the scores, such as ``valid_ndcg@5``."""
        measures = (record.measure for record in self._by_number.values() if record.measure)
        return f"valid_{next(measures, self.identity.values['valid_metric'])}"

    def table(self, searched: Sequence[str]) -> pd.DataFrame:
        """``trials.csv``: a row for each trial, with a column for each of the ``searched`` settings."""
        rows = [
            [
                record.trial,
                *(_as_cell(record.settings[key]) for key in searched),
                *(record.score, record.status, record.epochs, record.seconds, record.failure),
            ]
            for record in self.ended
        ]
        columns = ["trial", *searched, self.score_name, "status", "epochs", "seconds", "failure"]
        return pd.DataFrame(rows, columns=columns)


def _as_cell(value: JsonValue) -> JsonValue:
    return str(value) if isinstance(value, list | dict) else value
