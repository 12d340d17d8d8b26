"""Inputs far larger than the paper's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.kernels import lcdr_epochs
from benchmarks.measure import Line, command, once
from benchmarks.workloads import Workload
from recbole_lcdr.files import read_json
from recbole_lcdr.spreadsheet import write_csv

_KUAIRAND_SIZE = {"sim_users": 23_500, "sim_items": 6700, "sim_density": 0.0089}
_TEN_TIMES = {"sim_users": 235_000, "sim_items": 67_000, "sim_density": 0.00089}


def ten_million_rows() -> Iterator[Line]:
    rng, size = np.random.default_rng(0), 10**7
    columns = {
        name: pd.Categorical.from_codes(rng.integers(count, size=size), [f"{name}-{n}" for n in range(count)])
        for name, count in (("customer", 500_000), ("sku", 50_000))
    }
    write_csv(Path("log.csv"), pd.DataFrame(columns | {"stars": rng.integers(1, 6, size)}))
    usage = command("convert", dataset="large", interactions="log.csv")
    yield Line(
        "convert 10M CSV rows", usage.seconds, "read_csv alone", once(lambda: pd.read_csv("log.csv")), usage.peak
    )


def ten_times_kuairand() -> Iterator[Line]:
    small, large = Workload("small", _KUAIRAND_SIZE), Workload("large", _TEN_TIMES)
    sizes = f"{len(large.split.train):,} rows against {len(small.split.train):,}"
    for phase, base, seconds in zip(("one", "two"), lcdr_epochs(small), lcdr_epochs(large), strict=True):
        yield Line(f"LCDR phase-{phase} epoch", seconds, "at KuaiRand's size", base, f"{seconds / base:.1f}x; {sizes}")
    trainer, rows, valid = small.trainer("LCDRPlus", vae_epochs=1, embedding_size=16, hidden_size=32, epochs=3)
    trainer.fit(rows, valid)
    per_epoch = {"LCDRPlus": trainer.histories["phase two"].seconds / 3}
    for model in ("LCDR", "LCDRPlus"):
        usage = command("train", **large.settings, model=model, output_dir=f"large/{model}")
        phases = read_json(Path("large", model, "result.json"))["phases"]
        epochs = " + ".join(str(len(phase["losses"])) for phase in phases.values())
        yield Line(f"{model} run", usage.seconds, note=f"{usage.peak}; {epochs} epochs")
        if base := per_epoch.get(model, 0):
            seconds = phases["phase two"]["seconds"] / len(phases["phase two"]["losses"])
            yield Line(f"{model} phase-two epoch", seconds, "at KuaiRand's size", base, f"{seconds / base:.1f}x")
