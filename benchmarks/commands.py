"""Whole commands, each in a new process, and the same work as Python calls."""

import statistics
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.measure import Line, command, once, python
from benchmarks.workloads import Workload
from recbole_lcdr import compare, train
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.training.phase_one import forget_fits

IMPORTS = "bare imports"
_PAPERS_GRID = "learning_rate: [1.0e-3, 5.0e-4, 1.0e-4, 5.0e-5, 1.0e-5]\nweight_decay: [1.0e-5, 1.0e-6]\n"


@cache
def import_seconds() -> float:
    return statistics.median(python("-c", "import torch, recbole.trainer").seconds for _ in range(3))


def start_up() -> Iterator[Line]:
    yield Line("--help", command("--help").seconds, IMPORTS, import_seconds())
    yield Line("a misspelt flag", command("train", status=2, lamda=1).seconds, IMPORTS, import_seconds())


def single_runs(workload: Workload) -> Iterator[Line]:
    usage = command("convert", **workload.settings)
    yield Line("convert", usage.seconds, note=usage.peak)
    lcdr = command("train", **workload.settings, output_dir=f"{workload.name}/lcdr")
    yield Line("LCDR run", lcdr.seconds, IMPORTS, import_seconds(), lcdr.peak)
    usage = command("train", **workload.settings, model="LCDRPlus")
    yield Line("LCDRPlus run", usage.seconds, "LCDR run", lcdr.seconds, usage.peak)
    usage = command("recommend", model_dir=f"{workload.name}/lcdr")
    yield Line("recommend, everyone", usage.seconds, IMPORTS, import_seconds(), usage.peak)
    forget_fits()
    yield Line("LCDR run from Python", once(lambda: train(**workload.settings, show_progress=False)))


def studies(workload: Workload) -> Iterator[Line]:
    if workload.name == "coat":
        usage = command("compare", **workload.settings, models=",".join(properties("paper")["table_3"]))
        yield Line("compare, 14 methods x 10 seeds", usage.seconds)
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
