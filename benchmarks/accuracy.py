"""What serving a user from their history costs in accuracy."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Line, once
from benchmarks.workloads import Workload
from recbole_lcdr import load
from recbole_lcdr.experiments.export import export_model
from recbole_lcdr.experiments.run import Run
from recbole_lcdr.settings.resolve import resolve

_LEFT_OUT_SHARE = 0.2


def new_users(workload: Workload) -> Iterator[Line]:
    """A fifth of the test users lose their training rows, and are then served from those rows as a history."""
    split, catalog = workload.split, workload.split.catalog
    users = np.unique(split.test.users)
    users = np.random.default_rng(0).choice(users, int(_LEFT_OUT_SHARE * len(users)), replace=False)
    is_left_out, test = np.isin(split.train.users, users), split.test[np.isin(split.test.users, users)]
    rows = split.train[is_left_out]
    history = pd.DataFrame(
        {"user": catalog.user_ids[rows.users - 1], "item": catalog.item_ids[rows.items - 1], "rating": rows.ratings}
    )

    def trained(model: str, without_them: bool) -> Run:
        train = split.train[~is_left_out] if without_them else split.train
        settings = resolve(workload.settings | {"model": model, "show_progress": False})
        run = Run(settings, replace(split, train=train, test=test))
        run.fit()
        return run

    def tested(run: Run) -> float:
        return run.trainer.evaluate(run.test)["ndcg@5"]

    def served(run: Run) -> tuple[float, float]:
        export_model(run.trainer.model, run.split, Path("served"))
        model, pairs = load("served"), (catalog.user_ids[test.users - 1], catalog.item_ids[test.items - 1])
        ndcg = run.trainer.ranker(run.test)(model.score(*pairs, history=history))["ndcg@5"]
        return ndcg, once(lambda: model.recommend(history=history))

    popularity = tested(trained("Popularity", True))
    for model in ("LCDR", "LCDRPlus"):
        as_new, seconds = served(trained(model, True))
        as_known = tested(trained(model, False))
        note = f"NDCG@5 {as_new:.4f}; trained on {as_known:.4f}; popularity {popularity:.4f}"
        yield Line(f"{model}, top 10 for {len(users):,} new users", seconds, note=note)
