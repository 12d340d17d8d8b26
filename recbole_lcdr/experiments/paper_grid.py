"""``reproduce --search_grid``: the paper's grid of learning rate and weight decay, for every method."""

import itertools
from collections import defaultdict

import yaml

from recbole_lcdr.experiments.jobs import run_jobs, seeded_jobs
from recbole_lcdr.experiments.study import Methods, Study
from recbole_lcdr.experiments.winner import pick_winner
from recbole_lcdr.files import write_text
from recbole_lcdr.reports.report import on_dataset
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.run import bigger_is_better


def with_grid_winners(study: Study, methods: Methods) -> Methods:
    """Each method at the point with the best validation mean on the first split. No test row is scored."""
    plan, first = study.plan, next(iter(methods.values()))
    grid = {key: values for key, values in properties("part/adam")["search_space"].items() if key not in plan.given}
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    suffix = "" if first.data.dataset == plan.dataset_names[0] else f" on {first.data.dataset}"
    candidates = {
        f"{name} {point}{suffix}": (name, point)
        for name, settings in methods.items()
        for point in points
        if point.keys() <= settings.model.defaults.keys()
    }
    data = study.split_key(first)
    jobs = [
        job
        for label, (name, point) in candidates.items()
        for job in seeded_jobs(label, methods[name].replace(**point), plan.options.seeds, data=data, test=False)
    ]
    records, failures = run_jobs(jobs, study.splits, study.folder / "grid", plan.options, plan.shared.show_progress)

    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))  # By method, then by label.
    measures = {}
    for record in records:
        if (label := str(record.label)) not in failures:
            name, _ = candidates[label]
            measures[name] = record.stopping_measure or first.run.valid_metric
            scores[name][label].append(record.valid[measures[name]])
    winners = dict(candidates[pick_winner(scores[name], bigger_is_better(measures[name]))] for name in scores)

    stem = "winners" if len(plan.datasets) == 1 else on_dataset("winners", first.data.dataset)
    plain = {name: dict(point) for name, point in winners.items()}  # Copies, or YAML would write aliases.
    write_text(study.folder / f"{stem}.yaml", yaml.safe_dump({"model_settings": plain}))
    return {name: settings.replace(**winners.get(name, {})) for name, settings in methods.items()}
