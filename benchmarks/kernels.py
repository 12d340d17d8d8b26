"""The inner loops, through Python."""

import itertools
import statistics
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np

from benchmarks.measure import Line, median, once
from benchmarks.peers import as_matrix, implicit_top_ten
from benchmarks.stock import StockRecBole, stock_seconds
from benchmarks.workloads import FACTORS, Workload
from recbole_lcdr import Config, Dataset, train
from recbole_lcdr.experiments.run import threads_for
from recbole_lcdr.settings.catalog import builtin_names, find_model

# What RecBole's quick start sets, for BPR on ml-100k.
_QUICK_START = {
    "load_col": {"inter": ["user_id", "item_id"]},
    "embedding_size": 64,
    "train_batch_size": 4096,
    "eval_batch_size": 4096,
    "eval_args": {"group_by": "user", "order": "RO", "split": {"RS": [0.8, 0.1, 0.1]}, "mode": "full"},
    "metrics": ["Recall", "MRR", "NDCG", "Hit", "Precision"],
    "topk": 10,
    "valid_metric": "MRR@10",
}
_QUICK_START_EPOCHS = 30
_REQUESTS = 300


def quick_start() -> Iterator[Line]:
    """Each side's epochs with their validation, as its command runs them: RecBole's draws bars and saves its best."""
    settings = _QUICK_START | {"epochs": _QUICK_START_EPOCHS}
    peer = StockRecBole("BPR", "ml-100k", dict(settings))
    peer.load()
    peer.build()
    with Path("stderr").open("w") as bars, redirect_stderr(bars):
        theirs = once(lambda: peer.trainer.fit(peer.train, peer.valid, saved=True, show_progress=True))
        ours = train(model="BPR", dataset="ml-100k", **settings).details["phases"]["phase two"]["seconds"]
    yield Line("quick start, an epoch", ours / _QUICK_START_EPOCHS, "RecBole", theirs / _QUICK_START_EPOCHS)


def training(workload: Workload) -> Iterator[Line]:
    bpr = stock_seconds(workload, "BPR")
    loading = median(lambda: Dataset(Config("LCDR", config_dict=workload.settings)).build())
    yield Line("load", loading, "RecBole", bpr.load, f"{len(workload.split.train):,} rows")
    yield Line("LCDR phase-two epoch", epoch_seconds(workload, "LCDR"), "BPR", bpr.epoch)


def every_model(workload: Workload) -> Iterator[Line]:
    for name in builtin_names():
        if "learning_rate" in find_model(name).defaults:
            yield Line(f"{name} epoch", epoch_seconds(workload, name), "BPR", stock_seconds(workload, "BPR").epoch)


def epoch_seconds(workload: Workload, model: str) -> float:
    """An epoch of phase two, without validation. Some sweeps run only every third epoch, so this is a mean of three."""
    run, epochs = workload.sized_run(model), itertools.count(1)
    with threads_for(workload.split):
        phase = run.trainer.start(run.train, run.valid)
        phase.train_epoch(next(epochs))
        return statistics.mean(once(lambda: phase.train_epoch(next(epochs))) for _ in range(3))


def serving(workload: Workload) -> Iterator[Line]:
    """Both sides rank the same vectors, of an implicit-feedback ALS, so the width is equal."""
    split = workload.split
    sizes = {"embedding_size": FACTORS, "reg_weight": 10, "background_weight": 1, "refit": False}
    model = train(**workload.settings, model="iALS", **sizes, show_progress=False).model
    users, items = (np.array(vectors, order="C") for vectors in (model.user_vectors(), model.item_vectors()))
    peer, seen = implicit_top_ten(users, items), as_matrix(split.seen, split)
    yield Line("top 10 for everyone", median(lambda: model.recommend(k=10)), "implicit", median(lambda: peer(seen)))
    ids = itertools.cycle(model.user_vectors().index)
    ours = _per_request(lambda: model.recommend(next(ids), k=10))
    bare = _per_request(lambda: np.argpartition(items @ users[0], -10)[-10:])
    yield Line("one user's top 10", ours, "bare NumPy", bare)


def _per_request(request: Callable[[], object]) -> float:
    return statistics.median(once(request) for _ in range(_REQUESTS))
