"""Proposes trials to Tune and keeps each result on disk.

The record is plain JSON and Tune's own state is thrown away, so resuming unpickles nothing and needs no storage that
the cluster shares.
"""

from itertools import islice
from pathlib import Path
from typing import Any

from ray.tune.search import Searcher

from recbole_lcdr.experiments.jobs import CRASH, Record, read_record
from recbole_lcdr.experiments.tuning.space import Range, Space, grid_points, random_points
from recbole_lcdr.files import write_json
from recbole_lcdr.settings.identity import refuse_mixing
from recbole_lcdr.settings.sections import Settings


class RecordingSearcher(Searcher):
    """Trial ``n`` is done once ``folder/trials/n.json`` exists."""

    def __init__(
        self,
        space: Space,
        kind: str,
        n_trials: int,
        seed: int,
        metric: str,
        mode: str,
        folder: Path,
        identity: Settings,
    ) -> None:
        super().__init__(metric, mode)
        self.space, self.folder, self.identity = space, folder, identity
        self.records: dict[int, Record] = {}
        for file in folder.glob("trials/*.json"):
            record = read_record(file)
            refuse_mixing(record["identity"], identity, folder)
            self.records[record["trial"]] = record
        self.points: list[Settings] = []
        if kind != "optuna":
            self.points = list(islice(grid_points(space) if kind == "grid" else random_points(space, seed), n_trials))
        self.n_trials = len(self.points) or n_trials
        self.oracle = _Optuna(space, seed + len(self.records), mode, self.records) if kind == "optuna" else None
        self.waiting = self.missing()[::-1]
        self.running: dict[str, Record] = {}
        self.on_record = lambda: None

    def missing(self) -> list[int]:
        return [number for number in range(self.n_trials) if number not in self.records]

    def suggest(self, trial_id: str) -> Any:
        if not self.waiting:
            return Searcher.FINISHED
        number = self.waiting.pop()
        settings = self.oracle.ask(number) if self.oracle else self.points[number]
        self.running[trial_id] = {"trial": number, "settings": settings, "identity": self.identity}
        return dict(settings)

    def on_trial_complete(self, trial_id: str, result: dict | None = None, error: bool = False) -> None:
        record, result = self.running.pop(trial_id), result or {}
        failure = CRASH if error else result.get("failure")
        record |= {
            "status": "failed" if failure else "finished" if result.get("stopped_by_itself") else "stopped early",
            "score": None if failure else result[self.metric],
            "epochs": result.get("training_iteration", 0),
            "seconds": result.get("time_total_s", 0.0),
            "failure": failure or "",
        }
        write_json(self.folder / "trials" / f"{record['trial']}.json", record)
        self.records[record["trial"]] = record
        if self.oracle:
            self.oracle.tell(record)
        self.on_record()

    def save(self, checkpoint_path: str) -> None:
        """Tune asks for a snapshot now and then; the records on disk are all that a resumed search needs."""
        Path(checkpoint_path).touch()


class _Optuna:
    """Optuna's TPE. Choices go in as positions, because Optuna takes no lists or dicts as values."""

    def __init__(self, space: Space, seed: int, mode: str, records: dict[int, Record]) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.space = space
        self.asked: dict[int, optuna.Trial] = {}
        self.distributions: dict[str, Any] = {
            key: optuna.distributions.FloatDistribution(values.low, values.high, values.log)
            if isinstance(values, Range)
            else optuna.distributions.CategoricalDistribution(range(len(values)))
            for key, values in space.items()
        }
        sampler = optuna.samplers.TPESampler(seed=seed)
        self.study = optuna.create_study(direction="maximize" if mode == "max" else "minimize", sampler=sampler)
        for record in records.values():
            if record["score"] is not None:
                params = {
                    key: min(max(value, values.low), values.high) if isinstance(values, Range) else values.index(value)
                    for key, value in record["settings"].items()
                    for values in [space[key]]
                }
                past = optuna.trial.create_trial(params=params, distributions=self.distributions, value=record["score"])
                self.study.add_trial(past)

    def ask(self, number: int) -> Settings:
        trial = self.asked[number] = self.study.ask(self.distributions)
        return {
            key: values.snap(trial.params[key]) if isinstance(values, Range) else values[trial.params[key]]
            for key, values in self.space.items()
        }

    def tell(self, record: Record) -> None:
        from optuna.trial import TrialState

        state = TrialState.FAIL if record["score"] is None else TrialState.COMPLETE
        self.study.tell(self.asked.pop(record["trial"]), record["score"], state)
