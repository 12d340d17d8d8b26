"""How good the lists are that ``recommend`` returns. The splits, the metrics and the plain rivals are all written here.

    python -m benchmarks.list_quality --suites movielens new-users

The product never sees the rows that judge it. With ``--validation`` those rows are dropped and the next-latest ones
judge instead, which is how a change should be tried.
"""

import argparse
import contextlib
import importlib.util
import os
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recbole_lcdr import Recommender, convert, train

COLUMNS = ["user_id", "item_id", "rating", "timestamp"]
PAIR = COLUMNS[:2]


class Figure(NamedTuple):
    case: str
    model: str
    value: float


@dataclass(frozen=True)
class Plan:
    raw_path: Path
    seeds: range
    validation: bool

    def split(self, rows: pd.DataFrame, by_time: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows to train on, and the fifth of each user's rows that judges."""
        if self.validation:
            rows = _last_fifth(rows, by_time, seed=0)[0]
        return _last_fifth(rows, by_time, seed=int(self.validation))


def movielens(plan: Plan) -> Iterator[Figure]:
    """NDCG@10 over the catalogue, from stars and from the same rows as mere purchases."""
    for by_time in (True, False):
        for as_stars in (True, False):
            case = f"{'stars' if as_stars else 'purchases'}, {'by time' if by_time else 'at random'}"
            log, withheld = plan.split(_movielens_rows(), by_time)
            truth = withheld[withheld["rating"] >= 4] if as_stars else withheld
            dataset = _converted(log[PAIR + ["rating"] * as_stars + ["timestamp"] * by_time])
            for model in ("Popularity", "EASE", "iALS", "LCDR", "LCDRPlus"):
                for seed in plan.seeds if model == "LCDRPlus" else plan.seeds[:1]:
                    yield Figure(case, model, ndcg(_trained(dataset, model, seed=seed).recommend(k=10), truth, 10))


def new_users(plan: Plan) -> Iterator[Figure]:
    """NDCG@10 for a fifth of the users, who are left out of training and bring some of their rows."""
    rows = _last_fifth(_movielens_rows(), by_time=True, seed=0)[0] if plan.validation else _movielens_rows()
    is_new = rows["user_id"] % 5 == int(plan.validation)
    log, newcomers = rows[~is_new], rows[is_new]
    dataset = _converted(log)
    models = {name: _trained(dataset, name) for name in ("Popularity", "EASE", "LCDRPlus")}
    orders = {
        "first": newcomers.sort_values("timestamp", kind="stable"),
        "random": newcomers.sample(frac=1, random_state=0),
    }
    for kind, ordered in orders.items():
        for length in (3, 10, 30):
            is_given = ordered.groupby("user_id").cumcount() < length
            history = ordered[is_given] if kind == "first" else ordered[is_given].drop(columns="timestamp")
            truth = ordered[~is_given & (ordered["rating"] >= 4)]
            for name, model in models.items():
                yield Figure(f"{length} {kind} rows", name, ndcg(model.recommend(history=history, k=10), truth, 10))


def gowalla(plan: Plan) -> Iterator[Figure]:
    """NDCG@20 on the split of the LightGCN paper."""
    with zipfile.ZipFile(plan.raw_path / "gowalla.zip") as archive:
        log, truth = (pd.read_csv(archive.open(f"{part}.csv")) for part in ("train", "test"))
    if plan.validation:
        log, truth = _last_fifth(log, by_time=False, seed=0)
    dataset = _converted(log)
    for model in ("Popularity", "LCDRPlus"):
        yield Figure("check-ins", model, ndcg(_trained(dataset, model).recommend(k=20), truth, 20))


def impressions(plan: Plan) -> Iterator[Figure]:
    """Per-user AUC on real KuaiRand impressions, in mode ``labeled``, for the pairs that the model can score."""
    names = dict(zip(["user_id", "video_id", "is_click", "time_ms"], COLUMNS, strict=True))
    rows = pd.read_csv(plan.raw_path / "kuairand-log-sample.csv.gz", usecols=list(names)).rename(columns=names)
    rows = rows.sort_values("timestamp", kind="stable")
    earlier = rows[: int(0.8 * len(rows))] if plan.validation else rows
    cut = int(0.8 * len(earlier))
    splits = {"each user's last fifth": plan.split(rows, True), "the log's last fifth": (earlier[:cut], earlier[cut:])}
    for case, (log, later) in splits.items():
        later = later[later["user_id"].isin(log["user_id"]) & later["item_id"].isin(log["item_id"])]
        clicks = log.groupby("item_id")["rating"].agg(["sum", "size"])
        rates = (clicks["sum"] + 5 * log["rating"].mean()) / (clicks["size"] + 5)
        yield Figure(case, "smoothed click rate", user_auc(later.assign(score=later["item_id"].map(rates))))
        dataset = _converted(log)
        for seed in plan.seeds:
            model = _trained(dataset, "LCDRPlus", seed=seed, eval_args={"mode": "labeled"})
            lists = model.recommend(candidates=later[PAIR], k=len(later), exclude_seen=False)
            yield Figure(case, "LCDRPlus", user_auc(later.merge(_numbered(lists), on=PAIR)))


def ndcg(lists: pd.DataFrame, truth: pd.DataFrame, k: int) -> float:
    """The mean NDCG@k of ``lists`` over the users of ``truth``, whose pairs are the likes."""
    likes = truth[PAIR].drop_duplicates()
    hits = _numbered(lists).merge(likes, on=PAIR)
    gains = (1 / np.log2(hits["rank"] + 1)).groupby(hits["user_id"]).sum()
    n_likes = likes.groupby("user_id").size().clip(upper=k)
    ideal = np.cumsum(1 / np.log2(np.arange(2, k + 2)))[n_likes - 1]
    return float((gains.reindex(n_likes.index, fill_value=0) / ideal).mean())


def user_auc(rows: pd.DataFrame) -> float:
    """How often a click outscores a skip of the same user, averaged over the users who have both."""
    clicks, skips = (rows.loc[rows["rating"] == label, ["user_id", "score"]] for label in (1, 0))
    pairs = clicks.merge(skips, on="user_id", suffixes=("_click", "_skip"))
    wins = (1 + np.sign(pairs["score_click"] - pairs["score_skip"])) / 2
    return float(wins.groupby(pairs["user_id"]).mean().mean())


def _last_fifth(rows: pd.DataFrame, by_time: bool, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = rows.sample(frac=1, random_state=seed)
    users = (rows := rows.sort_values("timestamp", kind="stable") if by_time else rows).groupby("user_id")
    is_late = users.cumcount(ascending=False) < users["item_id"].transform("size") // 5
    return rows[~is_late], rows[is_late]


def _movielens_rows() -> pd.DataFrame:
    recbole = Path(importlib.util.find_spec("recbole").origin).parent
    return pd.read_csv(recbole / "dataset_example/ml-100k/ml-100k.inter", sep="\t", header=0, names=COLUMNS)


def _numbered(lists: pd.DataFrame) -> pd.DataFrame:
    return lists.astype(dict.fromkeys(PAIR, "int64"))


def _converted(log: pd.DataFrame) -> str:
    convert("log", interactions=log, overwrite=True)
    return "log"


def _trained(dataset: str, model: str, **settings: Any) -> Recommender:
    return train(dataset=dataset, model=model, show_progress=False, **settings).model


SUITES = {"movielens": movielens, "new-users": new_users, "gowalla": gowalla, "impressions": impressions}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.list_quality", description=__doc__.splitlines()[0])
    parser.add_argument("--suites", nargs="+", choices=list(SUITES), default=list(SUITES))
    parser.add_argument("--raw_path", default=os.environ.get("RECBOLE_LCDR_RAW_PATH", "."), type=os.path.abspath)
    parser.add_argument("--seeds", type=int, default=3, help="of LCDRPlus")
    parser.add_argument("--validation", action="store_true", help="judge on rows before the test's")
    arguments = parser.parse_args()
    plan = Plan(Path(arguments.raw_path), range(1230, 1230 + arguments.seeds), arguments.validation)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for suite in arguments.suites:
            figures = pd.DataFrame(SUITES[suite](plan)).groupby(["case", "model"], sort=False)["value"]
            print(f"\n{suite}\n\n{figures.agg(['mean', 'min', 'max']).round(4).to_string()}", flush=True)


if __name__ == "__main__":
    main()
