"""Inputs far larger than the paper's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Line, command
from benchmarks.workloads import Workload
from recbole_lcdr.spreadsheet import write_csv

_KUAIRAND_SIZE = {"sim_users": 23_500, "sim_items": 6700, "sim_density": 0.0089}
_TEN_TIMES = {"sim_users": 235_000, "sim_items": 67_000, "sim_density": 0.00089}
_CAP = 6 * 10**9


def ten_million_rows() -> Iterator[Line]:
    rng, size = np.random.default_rng(0), 10**7
    columns = {
        name: pd.Categorical.from_codes(rng.integers(count, size=size), [f"{name}-{n}" for n in range(count)])
        for name, count in (("customer", 500_000), ("sku", 50_000))
    }
    write_csv(Path("log.csv"), pd.DataFrame(columns | {"stars": rng.integers(1, 6, size)}))
    usage = command("convert", dataset="large", interactions="log.csv")
    yield Line("convert 10M CSV rows", usage.seconds, note=usage.peak)


def ten_times_kuairand() -> Iterator[Line]:
    """Whole commands. The large ones run under a cap on their memory, where the system can set one."""
    small, large = Workload("small", _KUAIRAND_SIZE), Workload("large", _TEN_TIMES)
    base = command("train", **small.settings, model="LCDRPlus", output_dir="small/run")
    yield Line("LCDRPlus at KuaiRand's size", base.seconds, note=base.peak)
    usage = command("train", memory_cap=_CAP, **large.settings, model="LCDRPlus", output_dir="large/run")
    yield Line("LCDRPlus at ten times that", usage.seconds, note=f"{usage.seconds / base.seconds:.1f}x; {usage.peak}")
    usage = command("recommend", memory_cap=_CAP, model_dir="large/run")
    yield Line("its top 10 for everyone", usage.seconds, note=usage.peak)
