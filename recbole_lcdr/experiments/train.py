"""The default command: train one model, evaluate it and save it."""

import logging
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from recbole_lcdr.arguments import TrainArguments
from recbole_lcdr.errors import DivergedError, SavedModelError
from recbole_lcdr.experiments.export import export_model
from recbole_lcdr.experiments.run import Run
from recbole_lcdr.files import write_json, write_text
from recbole_lcdr.ownership import claim, output_path, run_work
from recbole_lcdr.protocols.audit import Audit, audit, audit_lines
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.records import Figures, RunRecord
from recbole_lcdr.reports.paper import paper_figures
from recbole_lcdr.reports.run_summary import run_lines
from recbole_lcdr.serving.recommender import Recommender
from recbole_lcdr.settings.identity import Identity
from recbole_lcdr.settings.resolve import as_yaml, gather, resolve
from recbole_lcdr.settings.sections import Settings
from recbole_lcdr.spreadsheet import write_csv
from recbole_lcdr.training.checkpoint import Checkpoints

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    """A finished run.

    Attributes:
        valid: The figures on the validation rows, by metric, such as ``ndcg@5``.
        test: The figures on the test rows.
        test_unseen: The same without the pairs that are also in the training log.
        seconds: How long the whole run took.
        output_dir: The run's folder.
        record: All that is known of the run.
    """

    valid: Figures
    test: Figures
    test_unseen: Figures
    seconds: float
    output_dir: Path
    record: RunRecord = field(repr=False)
    _summary: list[str] = field(repr=False)
    _recommender: Recommender | None = field(repr=False)

    @property
    def model(self) -> Recommender:
        """The model that this run saved, whatever has become of its folder since."""
        if self._recommender is None:
            raise SavedModelError(
                f"{self.record.model} is one of RecBole's own models, which are saved as weights only and cannot "
                "recommend. Train one of ours, such as LCDRPlus."
            )
        return self._recommender

    @property
    def details(self) -> dict[str, Any]:
        """The content of ``result.json``."""
        return self.record.as_json()

    def __str__(self) -> str:
        return "\n".join([*self._summary, f"Took {self.seconds:.1f} s. Results and model: {self.output_dir}"])


def train(**arguments: Unpack[TrainArguments]) -> Result:
    """Train and evaluate one model. A killed run resumes when called again with the same ``output_dir``.

    Args:
        **arguments: Any settings, such as ``dataset``, ``model`` and ``config_files``, and ``overwrite``.
    """
    started = time.perf_counter()
    options, given = gather("train", arguments)
    settings = resolve(given)
    name, dataset = settings.model.name, settings.data.dataset
    folder = output_path(settings.run.output_dir, name, dataset)
    with claim(folder, run_work(name, dataset), overwrite=options.overwrite):
        split = load_split(settings)
        checkpoints = Checkpoints(folder / "checkpoints", Identity(settings, split.digest), options.overwrite)
        run = Run(settings, split, checkpoints)
        logger.info("Training %s. If it is stopped, add --output_dir=%s to resume.", name, folder)
        try:
            record, scores = run.tested(run.fit())
            run = run.refitted()  # The validated model's memory is needed for saving.
        except DivergedError:
            checkpoints.clear()  # They would only lead there again.
            raise

        recommender = export_model(run.trainer.model, run.split, folder / "model")
        write_csv(folder / "scores.csv", _score_table(split, scores))
        write_text(folder / "config.yaml", as_yaml(settings))
        facts = audit(split)
        seconds = time.perf_counter() - started
        record = record.replace(seconds=seconds, audit=facts, paper=_in_the_paper(settings, facts))
        record = record.replace(per_user=None, codes=None)  # Only a study needs these.
        write_json(folder / "result.json", record.as_json())
        checkpoints.clear()

    summary = [*audit_lines(facts), "", *run_lines(record, settings.run.metric_decimal_place)]
    test, test_unseen = record.figures("test"), record.figures("test_unseen")
    return Result(record.valid, test, test_unseen, seconds, folder, record, summary, recommender)


def _in_the_paper(settings: Settings, facts: Audit) -> Figures | None:
    """The paper's figures for this method. It lists LCDR with λ = 0 under a name of its own."""
    published = paper_figures(facts)
    is_ablated = settings.flat().get("alignment_weight") == 0
    ablation = published.get(f"{settings.model.name} w/o LC") if is_ablated else None
    return ablation or published.get(settings.model.name)


def _score_table(split: Split, scores: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(split.test.users - 1, split.catalog.user_ids),
            "item_id": pd.Categorical.from_codes(split.test.items - 1, split.catalog.item_ids),
            "label": split.test.labels.astype(np.int8),
            "score": scores.astype(np.float64),
        }
    )
