"""Between Tune and a search's files: hands Tune the missing trials, and records how each ends."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ray.tune.search import Searcher

from recbole_lcdr.experiments.jobs import CRASH
from recbole_lcdr.experiments.tuning.proposers import Proposer
from recbole_lcdr.experiments.tuning.space import Point
from recbole_lcdr.experiments.tuning.trials import Status, TrialRecord, Trials


class RecordingSearcher(Searcher):
    """``metric`` and ``mode`` are Tune's. ``on_record`` is called as each trial ends."""

    def __init__(
        self, trials: Trials, proposer: Proposer, metric: str, mode: str, on_record: Callable[[], object]
    ) -> None:
        super().__init__(metric, mode)
        self._trials, self._proposer, self._on_record = trials, proposer, on_record
        self._waiting = deque(trials.missing())
        self._running: dict[str, tuple[int, Point]] = {}

    def suggest(self, trial_id: str) -> Any:
        if not self._waiting:
            return Searcher.FINISHED
        number = self._waiting.popleft()
        point = self._proposer.propose(number)
        self._running[trial_id] = number, point
        return dict(point)

    def on_trial_complete(self, trial_id: str, result: dict | None = None, error: bool = False) -> None:
        number, point = self._running.pop(trial_id)
        report = result or {}
        failure = CRASH.reason if error else report.get("failure", "")
        unless_failed: Status = "finished" if report.get("stopped_by_itself") else "stopped early"
        record = TrialRecord(
            trial=number,
            settings=point,
            identity=self._trials.identity.values,
            status="failed" if failure else unless_failed,
            score=None if failure else report[self.metric],
            measure=report.get("measure"),
            epochs=report.get("training_iteration", 0),
            seconds=report.get("time_total_s", 0.0),
            failure=failure,
        )
        self._trials.add(record)
        self._proposer.learn(record)
        self._on_record()

    def save(self, checkpoint_path: str) -> None:
        """Tune asks for a snapshot now and then; the records on disk are all that a resumed search needs."""
        Path(checkpoint_path).touch()
