"""The ``reproduce`` command: the paper's study, and the controls that it lacks."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Unpack

from recbole_lcdr.arguments import ReproduceArguments
from recbole_lcdr.experiments.paper_grid import with_grid_winners
from recbole_lcdr.experiments.study import Methods, Study, open_study
from recbole_lcdr.reports.comparison import Comparison
from recbole_lcdr.reports.report import Report
from recbole_lcdr.reports.study import ABLATION, Variants, add_papers_study
from recbole_lcdr.settings.plans import plan_study
from recbole_lcdr.settings.sections import Settings

LAMBDAS = [0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0]
PROXY_NOISES = [0.0, 0.25, 0.5, 0.75, 1.0]


def reproduce(**arguments: Unpack[ReproduceArguments]) -> Report:
    """Table 3, the ablation, the λ curve and the run times of the LCDR paper.

    It also asks whether the proxies matter: by shuffling them, and on the simulator by adding noise to them.
    Called again with the same ``output_dir``, it does only the runs that are missing.

    Args:
        **arguments: The command's options and any settings. ``dataset`` and ``split_seed`` may be lists.
    """
    plan = plan_study("reproduce", arguments)
    with open_study(plan, "reproduce") as study:
        datasets: Sequence[Methods] = plan.datasets
        if plan.options.search_grid:
            datasets = [with_grid_winners(study, methods) for methods in datasets]
        line_ups = [_LineUp(study, methods) for methods in datasets]
        summaries, failures = study.run([line_up.labelled for line_up in line_ups])
        pages = []
        for methods, line_up, summary in zip(datasets, line_ups, summaries, strict=True):
            comparison = Comparison(summary, list(methods), plan.baseline)
            page = comparison.page("Table 3: accuracy on the test rows")
            add_papers_study(page, summary, line_up.variants)
            pages.append((comparison, page))
        report = Report.of(pages, failures, study.folder)
        report.write()
    return report


class _LineUp:
    """All that runs on one data set: the methods, and the variants of LCDR and iDCF."""

    def __init__(self, study: Study, methods: Methods) -> None:
        self.labelled = dict(methods)
        lcdr = methods["LCDR"]
        own_weight = lcdr.flat()["alignment_weight"]
        # A point right beside LCDR's own λ would show only noise.
        weights = {own_weight, *(weight for weight in LAMBDAS if not math.isclose(weight, own_weight, rel_tol=0.2))}
        by_lambda = {
            weight: self._add(f"LCDR λ={weight:g}" if weight else ABLATION, lcdr.replace(alignment_weight=weight))
            for weight in sorted(weights)
        }
        shuffled = {
            name: self._add(f"{name}, shuffled proxies", methods[name].replace(shuffle_proxies=True))
            for name in ("iDCF", "LCDR")
            if study.split(lcdr).catalog.user_features.names
        }
        self.variants = Variants(by_lambda, shuffled, self._by_noise(lcdr, methods["iDCF"]) if lcdr.simulator else {})

    def _by_noise(self, lcdr: Settings, idcf: Settings) -> dict[str, dict[float, str]]:
        # All three get LCDR's networks and phase two, so that only the source of the code differs.
        shared = {key: value for key, value in lcdr.method if key in idcf.model.defaults}
        sources = {"VAE": lcdr.replace(alignment_weight=0.0), "iVAE": idcf.replace(**shared), "LCDR": lcdr}
        labels: dict[str, dict[float, str]] = defaultdict(dict)
        for noise in PROXY_NOISES:
            for name, settings in sources.items():
                noisy = settings.replace(sim_proxy_noise=noise)
                labels[name][noise] = self._add(f"{name}, proxy noise {noise:g}", noisy)
        return labels

    def _add(self, label: str, settings: Settings) -> str:
        """The label under which these settings run; equal settings run once."""
        label = next((known for known, present in self.labelled.items() if present == settings), label)
        self.labelled[label] = settings
        return label
