"""The time that users feel: from files to lists of a given quality, each side's search included."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy.sparse import csr_matrix

from benchmarks.measure import Line, once
from benchmarks.peers import Fit, as_matrix, implicit_search, irspack_search
from benchmarks.workloads import Workload
from recbole_lcdr import convert, train
from recbole_lcdr.experiments.run import threads_for
from recbole_lcdr.training.phase_one import forget_fits


@dataclass
class PeerSearch:
    """What a peer's search cost and found. Validating its fits is our code's work, and is not charged to it."""

    seconds: float
    seconds_to_lists: float
    valid: float
    test: float


def beside_peers(workload: Workload) -> Iterator[Line]:
    """All sides are judged by the same code, on the same validation and test rows."""
    n_items, metric = len(workload.split.catalog.item_ids), workload.run("Popularity").settings.run.valid_metric
    peers = {"implicit": _search(workload, implicit_search(n_items), metric)}
    peers["irspack"] = _search(workload, irspack_search(n_items), metric)
    curve = _our_curve(workload)
    seconds_to_lists, test = _our_lists(workload, metric)
    for name, peer in peers.items():
        seconds, score = next((point for point in curve if point[1] >= peer.valid), curve[-1])
        note = f"validation {metric} {score:.4f} against {peer.valid:.4f}"
        note += "" if score >= peer.valid else "; NEVER REACHED"
        yield Line("LCDRPlus passes the peer's best", seconds, name, peer.seconds, note)
        note = f"test {metric} {test:.4f} against {peer.test:.4f}"
        yield Line("files to everyone's top 10", seconds_to_lists, name, peer.seconds_to_lists, note)


def _our_curve(workload: Workload) -> list[tuple[float, float]]:
    """The seconds since the start and the validation score, after each step of LCDRPlus's search."""
    forget_fits()
    started = time.perf_counter()
    run = workload.run("LCDRPlus")
    with threads_for(workload.split):
        return [(time.perf_counter() - started, score) for score in run.trainer.epochs(run.train, run.valid)]


def _our_lists(workload: Workload, metric: str) -> tuple[float, float]:
    """Also the test, the refit and the saved model, which the peers are spared."""
    forget_fits()
    started = time.perf_counter()
    if workload.conversion:
        convert(**workload.conversion, overwrite=True)
    result = train(**workload.settings, model="LCDRPlus", show_progress=False)
    result.model.recommend(k=10)
    return time.perf_counter() - started, result.test[metric]


def _search(workload: Workload, fits: list[Fit], metric: str) -> PeerSearch:
    split, run = workload.split, workload.run("Popularity")
    valid, test = (run.trainer.judge(split.task(part)) for part in ("valid", "test"))
    likes = as_matrix(split.train[split.train.labels > 0], split)
    seconds, best = 0.0, None
    for fit in fits:
        started = time.perf_counter()
        factors = fit(likes)
        seconds += time.perf_counter() - started
        score = valid.measure(factors).figures()[metric]
        if best is None or score > best[0]:
            best = score, fit, factors
    assert best is not None
    score, fit, factors = best
    file = Path(workload.name, "log.csv")
    file.parent.mkdir(exist_ok=True)
    workload.frame(split.log).to_csv(file, index=False)
    seen, all_likes = as_matrix(split.log, split), as_matrix(split.log[split.log.labels > 0], split)
    the_rest = once(lambda: (_read(file), (fit(all_likes) if split.held_out else factors).top_ten(seen)))
    return PeerSearch(seconds, seconds + the_rest, score, test.measure(factors).figures()[metric])


def _read(file: Path) -> csr_matrix:
    log = pd.read_csv(file)
    return csr_matrix((log["label"], (pd.factorize(log["user_id"])[0], pd.factorize(log["item_id"])[0])))
