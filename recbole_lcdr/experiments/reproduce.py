"""The ``reproduce`` command: the paper's study, and the controls that it lacks."""

import itertools
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from recbole_lcdr.data.split import Split
from recbole_lcdr.experiments.compare import evaluable_split, summarise
from recbole_lcdr.experiments.jobs import run_jobs, seeded_jobs
from recbole_lcdr.experiments.run import output_folder
from recbole_lcdr.files import write_text
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.reports import study
from recbole_lcdr.reports.report import Report
from recbole_lcdr.settings.plans import Plan, plan
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.run import bigger_is_better
from recbole_lcdr.settings.sections import Settings

LAMBDAS = [step / 10 for step in range(11)]
PROXY_NOISES = [0.0, 0.25, 0.5, 0.75, 1.0]


def reproduce(**arguments: Any) -> Report:
    """Table 3, the ablation, the λ curve and the run times of the LCDR paper, on one data set.

    It also asks whether the proxies matter: by shuffling them, and on the simulator by adding noise to them.
    Called again with the same ``output_dir``, it does only the runs that are missing.
    """
    planned = plan("reproduce", arguments)
    splits = {"main": evaluable_split(planned)}
    with output_folder(planned.settings[0], "reproduce") as folder:
        methods = {settings["model"].name: settings for settings in planned.settings}
        if planned.options["search_grid"]:
            methods = _with_grid_winners(methods, splits["main"], folder, planned)
        variants = {label: (settings, "main") for label, settings in methods.items()}

        def variant(label: str, base: Settings, data: str = "main", **changes: Any) -> str:
            """The label under which these settings run; equal settings run once."""
            wanted = (base | changes, data)
            label = next((known for known, present in variants.items() if present == wanted), label)
            variants[label] = wanted
            return label

        lcdr = methods["LCDR"]
        by_lambda = {
            weight: variant(f"LCDR λ={weight:g}" if weight else study.ABLATION, lcdr, alignment_weight=weight)
            for weight in LAMBDAS
        }
        shuffled = {
            name: variant(f"{name}, shuffled proxies", methods[name], shuffle_proxies=True)
            for name in ("iDCF", "LCDR")
            if splits["main"].catalog.user_features.names
        }
        by_noise: dict[str, dict[float, str]] = defaultdict(dict)
        for noise in PROXY_NOISES if "sim_proxy_noise" in lcdr else ():
            data = "main" if noise == lcdr["sim_proxy_noise"] else f"noise {noise}"
            splits[data] = load_split(lcdr | {"sim_proxy_noise": noise})
            # All three get LCDR's networks and phase two, so that only the source of the code differs.
            idcf = methods["iDCF"].replace(**{key: lcdr[key] for key in methods["iDCF"].model.defaults})
            for name, base in (("VAE", lcdr | {"alignment_weight": 0.0}), ("iVAE", idcf), ("LCDR", lcdr)):
                by_noise[name][noise] = variant(f"{name}, proxy noise {noise:g}", base, data, sim_proxy_noise=noise)

        jobs = [
            job
            for label, (settings, data) in variants.items()
            for job in seeded_jobs(label, settings, planned.options["seeds"], data=data)
        ]
        summary, failures = summarise(jobs, splits, folder, planned)
        report = Report.of(summary, list(methods), failures, folder, "Table 3: accuracy on the test rows")
        study.add_best_rival_test(report)
        study.add_ablation(report, by_lambda)
        study.add_run_times(report)
        study.add_proxy_controls(report, shuffled, by_lambda[0.0])
        if by_noise:
            study.add_recovery(report, by_noise)
        report.write()
    return report


def _with_grid_winners(methods: dict[str, Settings], split: Split, folder: Path, planned: Plan) -> dict[str, Settings]:
    """Each method at the point of the paper's grid with the best validation mean. No test row is scored."""
    grid = {key: values for key, values in properties("part/adam")["search_space"].items() if key not in planned.given}
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    candidates = {
        f"{name} {point}": (name, point)
        for name, settings in methods.items()
        for point in points
        if point.keys() <= settings.keys()
    }
    jobs = [
        job
        for label, (name, point) in candidates.items()
        for job in seeded_jobs(label, methods[name] | point, planned.options["seeds"], test=False)
    ]
    shared = planned.settings[0]
    records, failures = run_jobs(jobs, {"main": split}, folder / "grid", planned.options, shared["show_progress"])
    scores = defaultdict(list)
    for record in (record.as_json() for record in records):
        if record["label"] not in failures:
            scores[record["label"]].append(record["valid"][shared["valid_metric"]])
    worst_first = sorted(
        scores, key=lambda label: np.mean(scores[label]), reverse=not bigger_is_better(shared["valid_metric"])
    )
    winners = dict(candidates[label] for label in worst_first)
    write_text(folder / "winners.yaml", yaml.safe_dump({"model_settings": {k: dict(v) for k, v in winners.items()}}))
    return {name: settings | winners.get(name, {}) for name, settings in methods.items()}
