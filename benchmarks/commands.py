"""Whole commands, each in a new process, and the same work as Python calls."""

import statistics
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import pandas as pd

from benchmarks.measure import Line, command, once, python
from benchmarks.workloads import Workload
from recbole_lcdr import compare, train
from recbole_lcdr.settings.catalog import builtin_names

IMPORTS = "bare imports"
_PROTOCOLS = {
    "eval_args, ratios and mode full": {"eval_args": {"mode": "full"}},
    "leave one out and uni100": {"eval_args": {"split": {"LS": "valid_and_test"}, "mode": "uni100"}},
    "5-core and mode full": {
        "eval_args": {},
        "user_inter_num_interval": "[5,inf)",
        "item_inter_num_interval": "[5,inf)",
    },
}
_PAPERS_GRID = "learning_rate: [1.0e-3, 5.0e-4, 1.0e-4, 5.0e-5, 1.0e-5]\nweight_decay: [1.0e-5, 1.0e-6]\n"


@cache
def import_seconds() -> float:
    return statistics.median(python("-c", "import torch, recbole.trainer").seconds for _ in range(3))


def start_up() -> Iterator[Line]:
    yield Line("--help", command("--help").seconds, IMPORTS, import_seconds())
    yield Line("a misspelt flag", command("train", status=2, lamda=1).seconds, IMPORTS, import_seconds())


def single_runs(workload: Workload) -> Iterator[Line]:
    if workload.conversion:
        usage = command("convert", **workload.conversion)
        yield Line("convert", usage.seconds, note=usage.peak)
    for model in ("LCDR", "LCDRPlus"):
        usage = command("train", **workload.settings, model=model, output_dir=f"{workload.name}/{model}")
        yield Line(f"{model} run", usage.seconds, IMPORTS, import_seconds(), usage.peak)
    saved = f"{workload.name}/LCDRPlus"
    for name, task in (("recommend", "recommend, everyone"), ("similar", "similar, every item")):
        usage = command(name, model_dir=saved)
        yield Line(task, usage.seconds, note=usage.peak)
    if workload.split.protocol.kind == "randomized":
        usage = command("evaluate", **workload.source, model_dir=f"{saved},{workload.name}/LCDR")
        yield Line("evaluate, two models", usage.seconds, note=usage.peak)


def protocols(workload: Workload) -> Iterator[Line]:
    """From Python, with a model that takes no time to train."""
    settings = workload.settings | {"model": "Popularity", "show_progress": False}
    note = f"{len(workload.split.log):,} rows"
    yield Line("the default protocol", once(lambda: train(**settings)), note=note)
    for title, protocol in _PROTOCOLS.items():
        yield Line(title, once(partial(train, **settings, **protocol)))


def studies(workload: Workload) -> Iterator[Line]:
    if workload.name == "coat":
        usage = command("compare", **workload.settings, models=",".join(builtin_names()))
        yield Line(f"compare, {len(builtin_names())} methods x 10 seeds", usage.seconds)
    small = workload.settings | {"models": "LCDR", "seeds": 2, "epochs": 5, "show_progress": False}
    yield Line("compare, 2 methods x 2 seeds x 5 epochs", command("compare", **small).seconds)
    yield Line("the same from Python", once(lambda: compare(**small)))


def searches(workload: Workload) -> Iterator[Line]:
    if workload.name == "coat":
        yield Line("50 LCDR trials", command("tune", **workload.settings, num_samples=50).seconds)
        return
    Path("grid.yaml").write_text(_PAPERS_GRID)
    seconds, best = {}, {}
    for scheduler in ("asha", "fifo"):
        folder = Path(workload.name, scheduler)
        flags = {"params_file": "grid.yaml", "scheduler": scheduler, "seeds": 1, "output_dir": folder}
        seconds[scheduler] = command("tune", **workload.settings, **flags).seconds
        best[scheduler] = pd.read_csv(folder / "trials.csv")["valid_ndcg@5"].max()
    note = f"validation NDCG@5 {best['asha']:.4f} against {best['fifo']:.4f}"
    yield Line("the paper's grid with ASHA", seconds["asha"], "without", seconds["fifo"], note)
