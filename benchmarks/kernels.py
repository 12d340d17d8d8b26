"""The inner loops, through Python."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from recbole_lcdr.nn.alternating import AlternatingRidge, RidgeSettings

from benchmarks.measure import Line, median, once
from benchmarks.peers import as_matrix, implicit_als, stock_seconds
from benchmarks.workloads import FACTORS, Workload
from recbole_lcdr import Config, Dataset, convert, train
from recbole_lcdr.experiments.run import threads_for
from recbole_lcdr.nn.sparse import pair_products
from recbole_lcdr.settings.catalog import find_model
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.training.phase import Phase
from recbole_lcdr.training.phase_one import forget_fits
from recbole_lcdr.training.stages import Stages

_SWEEPS = 10


def training(workload: Workload) -> Iterator[Line]:
    bpr, vae = stock_seconds(workload, "BPR"), stock_seconds(workload, "MultiVAE")
    yield Line("convert", once(lambda: convert(**workload.settings)), note=f"{len(workload.split.train):,} rows")
    loading = median(lambda: Dataset(Config("LCDR", config_dict=workload.settings)).build())
    yield Line("load", loading, "RecBole", bpr["load"])
    first, second = lcdr_epochs(workload)
    yield Line("phase-one epoch, both VAEs", first, "MultiVAE", vae["epoch"])
    yield Line("phase-two epoch", second, "BPR", bpr["epoch"])
    trainer, _, valid = workload.trainer("MF", metrics="AUC", valid_metric="AUC")
    with threads_for(workload.split):
        evaluation = median(lambda: trainer.evaluate(valid))
    yield Line("evaluation, AUC", evaluation, "RecBole", bpr["evaluate"])


def lcdr_epochs(workload: Workload) -> tuple[float, float]:
    """Seconds for an epoch of each phase, without validation."""
    trainer, rows, valid = workload.trainer("LCDR", vae_epochs=1, exposure="shown")
    model = trainer.method
    stages = Stages(model.exposure_models[0], model.data.exposure(liked_only=False), model.settings, model.seed)
    first = sum(_epoch(stages.fitting(part, ""), workload) for part in stages.model.autoencoders)
    return first, _epoch(trainer.start(rows, valid), workload)


def every_model(workload: Workload) -> Iterator[Line]:
    for name in properties("paper")["table_3"]:
        trainer, rows, valid = workload.trainer(name, **dict.fromkeys({"vae_epochs"} & {*find_model(name).defaults}, 1))
        seconds = _epoch(trainer.start(rows, valid), workload)
        yield Line(f"{name} epoch", seconds, "BPR", stock_seconds(workload, "BPR")["epoch"])


def beside_implicit(workload: Workload) -> Iterator[Line]:
    yield _top_ten(workload)
    for width in (16, 32, FACTORS):
        yield _ridge_sweep(workload, width)
    yield from _time_to_accuracy(workload)


def _epoch(phase: Phase, workload: Workload) -> float:
    epochs = itertools.count(1)
    with threads_for(workload.split):
        return median(lambda: phase.train_epoch(next(epochs)))


def _top_ten(workload: Workload) -> Line:
    model = train(**workload.settings, model="MF", embedding_size=FACTORS - 2, epochs=1, show_progress=False).model
    peer, seen = implicit_als(FACTORS), as_matrix(workload.split.train, workload.split)
    peer.user_factors, peer.item_factors = (
        np.array(v, order="C") for v in (model.user_vectors(), model.item_vectors())
    )
    users = np.arange(seen.shape[0])
    ours, theirs = median(lambda: model.recommend(k=10)), median(lambda: peer.recommend(users, seen, N=10))
    return Line("top 10 for everyone", ours, "implicit", theirs)


def _ridge_sweep(workload: Workload, width: int) -> Line:
    """Both solve for ``width`` numbers per user and per item, on the same rows."""
    rows, matrix = workload.split.train, as_matrix(workload.split.train, workload.split)
    users, items, labels = map(torch.from_numpy, (rows.users - 1, rows.items - 1, rows.labels))
    solver = AlternatingRidge(users, items, labels[:, None].expand(-1, 2), *(torch.ones(n, 1) for n in matrix.shape))
    weights, settings = 0.1 * torch.randn(matrix.shape[1], width), RidgeSettings(10, 2, 10, 10, 20, 0.05, -0.5, 0)
    with threads_for(workload.split):
        ours = median(lambda: solver.sweep(weights, settings))
    seconds: list[float] = []
    peer = implicit_als(width, iterations=_SWEEPS)
    peer.fit(matrix, show_progress=False, callback=lambda _, elapsed, __: seconds.append(elapsed))
    return Line(f"ridge sweep, width {width}", ours, "implicit", float(np.median(seconds)))


def _time_to_accuracy(workload: Workload) -> Iterator[Line]:
    """implicit is charged only for its winning fit, up to its best sweep. We are charged for everything."""
    trainer, _, valid = workload.trainer("MF")
    ranker, rows = trainer.ranker(valid), workload.split.train
    likes, users, items = as_matrix(rows[rows.labels > 0], workload.split), valid.batch.users - 1, valid.batch.items - 1

    def curve(peer: Any) -> list[tuple[float, float]]:
        points: list[tuple[float, float]] = [(0.0, 0.0)]

        def record(_: int, elapsed: float, __: object) -> None:
            scores = pair_products(*map(torch.from_numpy, (peer.user_factors, peer.item_factors)), users, items)
            points.append((ranker(scores)["ndcg@5"], points[-1][1] + elapsed))

        peer.fit(likes, show_progress=False, callback=record)
        return points

    grid = itertools.product((8, 32), (1, 30), (1, 10))
    curves = [curve(implicit_als(f, regularization=r, alpha=a, iterations=_SWEEPS)) for f, r, a in grid]
    target, peer_seconds = max(itertools.chain(*curves), key=lambda point: point[0])
    for use_confounder in (True, False):
        forget_fits()
        started, sizes = time.perf_counter(), find_model("LCDRPlus").defaults
        sizes = {key: sizes[key] for key in ("embedding_size", "hidden_size")}
        trainer, train_rows, valid = workload.trainer("LCDRPlus", use_confounder=use_confounder, **sizes)
        with threads_for(workload.split):
            reached = next((score for score in trainer.epochs(train_rows, valid) if score >= target), None)
        note = f"NDCG@5 {target:.4f}; ours {f'{reached:.4f}' if reached else 'never reached it'}"
        note += f"; its 8 fits took {sum(points[-1][1] for points in curves):.2g} s"
        task = f"LCDRPlus{'' if use_confounder else ' without phase one'} to implicit's best"
        yield Line(task, time.perf_counter() - started, "implicit", peer_seconds, note)
