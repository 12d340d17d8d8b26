"""Runs the suites and prints a Markdown table for each."""

import argparse
import contextlib
import os
import tempfile

from benchmarks import commands, kernels, large, searches
from benchmarks.measure import Line
from benchmarks.workloads import SHAPES, Workload

PER_DATA_SET = {
    "peers": searches.beside_peers,
    "serving": kernels.serving,
    "kernels": kernels.training,
    "models": kernels.every_model,
    "commands": commands.single_runs,
    "protocols": commands.protocols,
    "studies": commands.studies,
    "tune": commands.searches,
}
ONCE = {
    "start-up": commands.start_up,
    "quick-start": kernels.quick_start,
    "csv": large.ten_million_rows,
    "scale": large.ten_times_kuairand,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="A ratio above 1 means that we are faster.")
    parser.add_argument("--suites", nargs="+", choices=[*ONCE, *PER_DATA_SET], default=[*ONCE, *PER_DATA_SET])
    parser.add_argument("--datasets", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    parser.add_argument("--raw_path", default=os.environ.get("RECBOLE_LCDR_RAW_PATH"), type=os.path.abspath)
    arguments = parser.parse_args()
    if arguments.raw_path:
        os.environ["RECBOLE_LCDR_RAW_PATH"] = arguments.raw_path
    # RecBole writes logs to the working folder.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        workloads = [Workload(name) for name in arguments.datasets]
        for suite in arguments.suites:
            print(f"\n### {suite}\n\n{Line.HEADER}")
            for workload in [None] if suite in ONCE else workloads:
                for line in ONCE[suite]() if workload is None else PER_DATA_SET[suite](workload):
                    print(line.markdown(workload.name if workload else ""), flush=True)


if __name__ == "__main__":
    main()
