"""How good the lists are for new items, fresh rows and short histories, on the MovieLens 100K that RecBole ships.

    python -m benchmarks.serving_quality [MODEL ...]

Every list comes from ``recommend`` with default settings, and is scored here. A like is a rating of 4 or 5.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from typing import NamedTuple

import numpy as np
import pandas as pd

from recbole_lcdr import Recommender, convert, train
from recbole_lcdr.settings.properties import recbole_folder

_K = 10
_FRESH_ROWS = 5
_HISTORY_LENGTHS = (3, 10, 30)


class Comparison(NamedTuple):
    """Each user's NDCG@10 for our lists and for a baseline's."""

    task: str
    ours: pd.Series
    baseline_name: str
    baseline: pd.Series

    def markdown(self, model: str) -> str:
        gains = self.ours - self.baseline
        figures = f"{self.ours.mean():.3f} | {self.baseline_name} | {self.baseline.mean():.3f}"
        return f"| {model} | {self.task} | {figures} | {gains.mean():+.3f} ± {1.96 * gains.sem():.3f} |"


def new_items(model: str, log: pd.DataFrame, items: pd.DataFrame) -> Iterator[Comparison]:
    """A random tenth of the films are withheld, with all their rows, and then ranked among themselves."""
    withheld = items.sample(frac=0.1, random_state=0)
    is_withheld = log["item_id"].isin(withheld["item_id"])
    served = _trained(model, log[~is_withheld], items.drop(withheld.index))
    ranked = served.recommend(k=len(withheld), items=withheld, item_ids=withheld["item_id"])
    shuffled, truth = _ranked(ranked.sample(frac=1, random_state=0)), log[is_withheld]
    yield Comparison("New items", _ndcg(ranked, truth), "a random order", _ndcg(shuffled, truth))


def fresh_rows(model: str, log: pd.DataFrame, items: pd.DataFrame) -> Iterator[Comparison]:
    """Each user's last fifth is the truth. The five rows before it are not trained on, but come with the request."""
    from_end = log.groupby("user_id").cumcount(ascending=False)
    n_later = log.groupby("user_id")["item_id"].transform("size") // 5
    truth, fresh = log[from_end < n_later], log[from_end.between(n_later, n_later + _FRESH_ROWS - 1)]
    served = _trained(model, log[from_end >= n_later + _FRESH_ROWS], items)
    # Merely hiding the five rows would raise the figure too, so the baseline hides them as well.
    unmoved = _without(fresh, served.recommend(k=_K + _FRESH_ROWS))
    ours = _ndcg(served.recommend(k=_K, history=fresh), truth)
    yield Comparison("Five fresh rows", ours, "only hiding them", _ndcg(unmoved, truth))


def short_histories(model: str, log: pd.DataFrame, items: pd.DataFrame) -> Iterator[Comparison]:
    """A fifth of the users are left out of training. Their first rows are the history, and the rest the truth."""
    is_new = log["user_id"].isin(log["user_id"].drop_duplicates().sample(frac=0.2, random_state=0))
    served, theirs = _trained(model, log[~is_new], items), log[is_new]
    for length in _HISTORY_LENGTHS:
        is_given = theirs.groupby("user_id").cumcount() < length
        history, truth = theirs[is_given], theirs[~is_given]
        anonymous = _without(history, served.recommend(history["user_id"], _K + length))
        ours = _ndcg(served.recommend(k=_K, history=history), truth)
        yield Comparison(f"New users with {length} rows", ours, "the list for no history", _ndcg(anonymous, truth))


def movielens() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The log, in order of time, and each film's year and genres."""
    folder = recbole_folder() / "dataset_example/ml-100k"
    log, items = (pd.read_csv(folder / f"ml-100k.{part}", sep="\t", dtype=str) for part in ("inter", "item"))
    log.columns, items.columns = ["user_id", "item_id", "rating", "timestamp"], ["item_id", "title", "year", "genres"]
    log = log.astype({"rating": int, "timestamp": int}).sort_values("timestamp", kind="stable", ignore_index=True)
    years = pd.to_numeric(items["year"], errors="coerce")
    return log, items[["item_id"]].assign(year=years, genres=items["genres"].str.replace(" ", "|"))


def _trained(model: str, log: pd.DataFrame, items: pd.DataFrame) -> Recommender:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        convert("films", interactions=log, items=items)
        return train(dataset="films", model=model, show_progress=False).model


def _without(rows: pd.DataFrame, lists: pd.DataFrame) -> pd.DataFrame:
    joined = lists.merge(rows, how="left")
    return _ranked(joined[joined["rating"].isna()])


def _ranked(lists: pd.DataFrame) -> pd.DataFrame:
    return lists.assign(rank=lists.groupby("user_id").cumcount() + 1)


def _ndcg(lists: pd.DataFrame, truth: pd.DataFrame) -> pd.Series:
    """NDCG@10 of each user who has a like in ``truth``."""
    likes, discounts = truth.loc[truth["rating"] >= 4, ["user_id", "item_id"]], 1 / np.log2(np.arange(_K) + 2)
    hits = lists.loc[lists["rank"] <= _K, ["user_id", "rank", "item_id"]].merge(likes)
    gains = pd.Series(discounts[hits["rank"] - 1]).groupby(hits["user_id"]).sum()
    counts = likes.groupby("user_id").size()
    return gains.reindex(counts.index, fill_value=0) / discounts.cumsum()[counts.clip(upper=_K) - 1]


def main(models: list[str]) -> None:
    log, items = movielens()
    print("| Model | Task | NDCG@10 | Baseline | Its NDCG@10 | Gain, with 95% interval |\n|---|---|--:|---|--:|--:|")
    for model in models:
        for suite in (new_items, fresh_rows, short_histories):
            for comparison in suite(model, log, items):
                print(comparison.markdown(model), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["LCDR", "LCDRPlus"])
