"""The default command: train one model, evaluate it and save it."""

import logging
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recbole_lcdr.data.audit import audit, audit_lines
from recbole_lcdr.data.split import Split
from recbole_lcdr.errors import DivergedError
from recbole_lcdr.experiments.export import export_model
from recbole_lcdr.experiments.run import Run, output_folder
from recbole_lcdr.files import write_json, write_text
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.reports.paper import paper_figures
from recbole_lcdr.serving.recommender import Recommender, load
from recbole_lcdr.settings.identity import identity
from recbole_lcdr.settings.resolve import as_yaml, gather, resolve
from recbole_lcdr.spreadsheet import write_csv
from recbole_lcdr.training.checkpoint import Checkpoints

logger = logging.getLogger(__name__)


@dataclass
class Result:
    """A finished run. ``details`` is the whole of ``result.json``."""

    valid: dict[str, float]
    test: dict[str, float]
    test_unseen: dict[str, float]
    seconds: float
    output_dir: Path
    details: dict[str, Any] = field(repr=False)
    decimals: int = field(repr=False)

    @cached_property
    def model(self) -> Recommender:
        return load(self.output_dir)

    def __str__(self) -> str:
        lines = [*audit_lines(self.details["audit"]), "", f"{self.details['model']}, seed {self.details['seed']}"]
        for name in ("valid", "test", "test_unseen", "paper"):
            if figures := self.details.get(name):
                lines.append(
                    f"{name:<12}" + "  ".join(f"{k} {value:.{self.decimals}f}" for k, value in figures.items())
                )
        return "\n".join([*lines, f"Took {self.seconds:.1f} s. Results and model: {self.output_dir}"])


def train(**arguments: Any) -> Result:
    """Train and evaluate one model. A killed run resumes when called again with the same ``output_dir``.

    Args:
        **arguments: Any settings, such as ``dataset``, ``model`` and ``config_files``.
    """
    started = time.perf_counter()
    settings = resolve(gather("train", arguments)[1])
    split = load_split(settings)
    with output_folder(settings, settings["model"].name) as folder:
        checkpoints = Checkpoints(folder / "checkpoints", identity(settings, split.digest))
        run = Run(settings, split, checkpoints)
        logger.info("Training %s. If it is stopped, add --output_dir=%s to resume.", settings["model"].name, folder)
        try:
            record = run.fit()
            figures, scores, _ = run.score_test()
        except DivergedError:
            checkpoints.clear()
            raise
        facts = audit(split)
        shipped = run.refitted()
        export_model(shipped.trainer.model, shipped.train, folder / "model", shipped.split.held_out)
        write_csv(folder / "scores.csv", _score_table(split, scores))
        write_text(folder / "config.yaml", as_yaml(settings))
        phases = record.pop("phases")
        record |= figures | {"seconds": time.perf_counter() - started, "audit": facts, "phases": phases}
        name = "LCDR w/o LC" if (record["model"], settings.get("alignment_weight")) == ("LCDR", 0) else record["model"]
        if paper := paper_figures(facts).get(name):
            record["paper"] = paper
        write_json(folder / "result.json", record)
        checkpoints.clear()
    metrics = (record["valid"], record["test"], record["test_unseen"])
    return Result(*metrics, record["seconds"], folder, record, settings["metric_decimal_place"])


def _score_table(split: Split, scores: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "user_id": pd.Categorical.from_codes(split.test.users - 1, split.catalog.user_ids),
            "item_id": pd.Categorical.from_codes(split.test.items - 1, split.catalog.item_ids),
            "label": split.test.labels.astype(np.int8),
            "score": scores.astype(np.float64),
        }
    )
