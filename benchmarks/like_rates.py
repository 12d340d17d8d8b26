"""The figures of docs/evidence.md: ``python -m benchmarks.like_rates``, with the archives in RECBOLE_LCDR_RAW_PATH."""

import argparse
import os
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from recbole_lcdr import evaluate, load
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data

_PRIOR_ROWS = 5


def coat(scratch: Path) -> None:
    """The like rate from Coat's log, plain and with its authors' propensities, beside the one from randomised rows.

    The lists are made from a third of the users and judged on the others, so that no row judges a list that it shaped.
    """
    with zipfile.ZipFile(Path(os.environ["RECBOLE_LCDR_RAW_PATH"], "coat.zip")) as archive:
        log, randomized, propensities = (
            np.loadtxt(archive.open(f"coat/{name}.ascii")) for name in ("train", "test", "propensities")
        )
    is_judged = np.arange(len(log)) % 3 > 0
    judged_log = _rows(log * is_judged[:, None])
    sources = {
        "Log, plain mean": judged_log,
        "Log, with propensities": judged_log.assign(propensity=propensities[judged_log["user"], judged_log["item"]]),
        "Randomised rows": _rows(randomized * is_judged[:, None]),
    }
    shown, liked = (log[~is_judged] > 0).sum(axis=0), (log[~is_judged] >= 4).sum(axis=0)
    rankings = {"Most rated": shown, "Most liked": liked, "Best mean": (liked + 1) / (shown + _PRIOR_ROWS)}
    cases = [(name, scores, k) for name, scores in rankings.items() for k in (10, 50)] + [("All", shown, len(shown))]
    print("| Lists | " + " | ".join(sources) + " | Effective / logged rows |\n|---|--:|--:|--:|--:|")
    for name, scores, k in cases:
        top = pd.DataFrame({"item_id": np.argsort(-scores, kind="stable")[:k]})
        lists = {name: pd.DataFrame({"user_id": np.flatnonzero(is_judged)}).merge(top, how="cross")}
        results = [evaluate(lists=lists, randomized=rows, k=k, output_dir=scratch / "out") for rows in sources.values()]
        sizes = f"{results[1].effective_rows[name]:,.0f} / {results[1].estimates['rows'][0]:,}"
        print(
            f"| {name}, top {k} | " + " | ".join(_cell(result.estimates.iloc[0]) for result in results), f"| {sizes} |"
        )


def stand_in(scratch: Path, model_dirs: list[str]) -> None:
    """Saved models on the stand-in's test rows, and how far a doubly robust estimate could narrow their intervals."""
    data = {"dataset": "kuairand", "data_path": scratch}
    split = load_split(resolve_data(data))
    test, catalog = split.test, split.catalog
    rows = pd.DataFrame(
        {
            "user_id": catalog.user_ids[test.users - 1],
            "item_id": catalog.item_ids[test.items - 1],
            "label": test.labels,
            "item_mean": _mean_of_others(test.items, test.labels),
            "user_mean": _mean_of_others(test.users, test.labels),
        }
    )
    print(
        "\n| Model | k | Like rate | Rows | Width left by item means | By user means too |\n|---|--:|--:|--:|--:|--:|"
    )
    for k in (10, 50):
        estimates = evaluate(model_dir=model_dirs, **data, k=k, output_dir=scratch / "out").estimates
        for folder, (_, estimate) in zip(model_dirs, estimates.iterrows(), strict=True):
            listed = rows.merge(load(folder).recommend_for_evaluation(rows["user_id"].unique(), k))
            widths = [_width_left(listed, terms) for terms in (["item_mean"], ["item_mean", "user_mean"])]
            print(
                f"| {estimate['name']} | {k} | {_cell(estimate)} | {estimate['rows']:,} |",
                *(f"{w:.2f} |" for w in widths),
            )


def _rows(ratings: np.ndarray) -> pd.DataFrame:
    users, items = ratings.nonzero()
    return pd.DataFrame({"user": users, "item": items, "rating": ratings[users, items]})


def _cell(estimate: pd.Series) -> str:
    return f"{estimate['like_rate']:.2f} [{estimate['low']:.2f}, {estimate['high']:.2f}]"


def _mean_of_others(keys: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, the smoothed mean label of the other rows with its key."""
    likes = np.bincount(keys, labels)[keys] - labels + _PRIOR_ROWS * labels.mean()
    return likes / (np.bincount(keys)[keys] - 1 + _PRIOR_ROWS)


def _width_left(listed: pd.DataFrame, terms: list[str]) -> float:
    """The standard error of the residuals over that of the labels. The fit is to these very rows, so it flatters."""
    design = np.column_stack([np.ones(len(listed)), listed[terms]])
    residuals = listed["label"] - design @ np.linalg.lstsq(design, listed["label"], rcond=None)[0]
    left, whole = (
        errors.groupby(listed["user_id"]).sum() for errors in (residuals, listed["label"] - listed["label"].mean())
    )
    return float(np.linalg.norm(left) / np.linalg.norm(whole))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.like_rates")
    parser.add_argument("--model_dir", nargs="*", default=[], help="models that were trained on the KuaiRand stand-in")
    model_dirs = parser.parse_args().model_dir
    with tempfile.TemporaryDirectory() as scratch:
        coat(Path(scratch))
        if model_dirs:
            stand_in(Path(scratch), model_dirs)


if __name__ == "__main__":
    main()
