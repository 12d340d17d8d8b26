"""The rows on which ``evaluate`` judges lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from recbole_lcdr.data.inputs import Known, read_randomized
from recbole_lcdr.errors import DataError
from recbole_lcdr.evaluation.like_rate import ShownRows
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.serving.recommender import Recommender
from recbole_lcdr.settings.plans import EvaluationPlan
from recbole_lcdr.settings.sections import SourceSettings


@dataclass(frozen=True)
class Evidence:
    """Rows shown by chance. Their users and items are positions in ``user_ids`` and ``item_ids``."""

    name: str
    rows: ShownRows
    user_ids: pd.Index
    item_ids: pd.Index
    lowest_like: float

    @property
    def description(self) -> str:
        rows = self.rows
        how = "taken as shown uniformly at random" if rows.propensities is None else "shown with known propensities"
        return (
            f"Judged on {self.name}: {len(rows):,} rows of {len(np.unique(rows.users)):,} users and "
            f"{len(np.unique(rows.items)):,} items, {how}. A like is a rating of {self.lowest_like:g} or more. "
            f"A random list's like rate is {np.average(rows.labels, weights=rows.weights):.3f}."
        )


def load_evidence(planned: EvaluationPlan, models: Sequence[Recommender]) -> Evidence:
    """The data set's test rows, or those of the file. The models say how its ids are spelt and what a like is."""
    evidence = _test_rows(planned.source) if planned.uses_dataset else _file_rows(planned, models)
    if evidence.rows.labels.all():
        raise DataError(
            f"every row of {evidence.name} is a like, so every list would be perfect. Include the items that were "
            "shown and ignored or disliked, or raise --positive_threshold."
        )
    return evidence


def _test_rows(source: SourceSettings) -> Evidence:
    split = load_split(source)
    test, kind = split.test, split.protocol.kind
    if not len(test) or (kind != "randomized" and test.propensities is None):
        raise DataError(
            f"'{split.name}' has no test rows that were shown at random or have a propensity, and no others can say "
            "what users would like. Give a file of such rows with --randomized in place of --dataset."
        )
    rows = ShownRows(test.users - 1, test.items - 1, test.labels, test.propensities)
    name = f"the test rows of {split.name} (split seed {source.protocol.split_seed})"
    return Evidence(name, rows, split.catalog.user_ids, split.catalog.item_ids, split.catalog.threshold)


def _file_rows(planned: EvaluationPlan, models: Sequence[Recommender]) -> Evidence:
    source = planned.options.randomized
    known = Known(models[0].user_ids, models[0].item_ids, models[0].columns) if models else Known()
    frame = _labelled(planned, known, models)
    users, items = frame["user_id"].cat, frame["item_id"].cat
    rows = ShownRows(
        users.codes.to_numpy(np.int64),
        items.codes.to_numpy(np.int64),
        frame["label"].to_numpy(),
        frame["propensity"].to_numpy() if "propensity" in frame else None,
    )
    name = Path(source).name if isinstance(source, str | PathLike) else "the given rows"
    return Evidence(name, rows, users.categories, items.categories, frame["rating"][frame["label"] > 0].min())


def _labelled(planned: EvaluationPlan, known: Known, models: Sequence[Recommender]) -> pd.DataFrame:
    """A like is what the user says, else what the models were trained for, else what the file's own scale implies."""
    options, threshold = planned.options, planned.source.data.positive_threshold
    if threshold is None and len({model.scale.threshold for model in models}) == 1:
        return read_randomized(options.randomized, options, known, models[0].scale)
    return read_randomized(options.randomized, options, known, threshold)
