"""A few facts about a split that change how its figures should be read."""

from typing import TypedDict

import numpy as np

from recbole_lcdr.data.rows import Rows, distinct
from recbole_lcdr.protocols.split import Candidates, Kind, Split
from recbole_lcdr.settings.properties import properties

_BIASED = "so the figures are biased and cannot show whether debiasing helped."
EVALUATION_NOTES: dict[Kind, str] = {
    "randomized": "Evaluated on randomised rows.",
    "presplit": "Evaluated on your own validation and test files: the figures are biased unless those were randomised.",
    "held_out": f"No randomised rows: evaluated on a held-out part of the log, {_BIASED}",
    "recbole": f"Evaluated on a part of the log, as eval_args says, {_BIASED}",
    "none": "No randomised rows, and the log is too small to hold any out: trained on all of it, with no figures.",
}
_RANKED: dict[Candidates, str] = {
    "shown": "Each user's own test rows are ranked.",
    "sampled": "Each user's test likes are ranked among sampled items, which the row counts include.",
    "catalogue": "Each user's test likes are ranked among the whole catalogue.",
}


class Audit(TypedDict):
    """The ``audit`` of ``result.json``. A user is left out of a part if they have no like in it."""

    dataset: str
    evaluation: Kind
    candidates: Candidates
    users: int
    items: int
    train_rows: int
    train_positives: int
    positive_threshold: float
    repeated_rows: int
    user_features: list[str]
    item_features: list[str]
    valid_rows: int
    valid_users: int
    valid_users_left_out: int
    test_rows: int
    test_users: int
    test_users_left_out: int
    test_rows_in_train: int
    randomized_rows_left_out: int
    matches_paper: bool


def audit(split: Split) -> Audit:
    """Count what a reader of the split's figures should know."""
    log, catalog = split.log, split.catalog
    return Audit(
        dataset=split.name,
        evaluation=split.protocol.kind,
        candidates=split.protocol.candidates,
        users=len(catalog.user_ids),
        items=len(catalog.item_ids),
        train_rows=len(split.train),
        train_positives=int(np.count_nonzero(split.train.labels)),
        positive_threshold=float(catalog.threshold),
        repeated_rows=len(log) - len(distinct(log.pairs())),
        user_features=catalog.user_features.names,
        item_features=catalog.item_features.names,
        valid_rows=len(split.valid),
        valid_users=_n_users(split.valid),
        valid_users_left_out=_n_users_without_a_like(split.valid),
        test_rows=len(split.test),
        test_users=_n_users(split.test),
        test_users_left_out=_n_users_without_a_like(split.test),
        test_rows_in_train=int((~split.test_is_unseen).sum()),
        randomized_rows_left_out=split.n_strangers,
        matches_paper=_matches_paper(split),
    )


def audit_lines(facts: Audit) -> list[str]:
    """The audit in words."""
    lines = [
        f"{facts['dataset']}: {facts['users']:,} users, {facts['items']:,} items, {facts['train_rows']:,} training "
        f"rows, {facts['train_positives']:,} of them positive (label = rating >= {facts['positive_threshold']:g}).",
        f"Features: {len(facts['user_features'])} of users (the proxies), {len(facts['item_features'])} of items.",
        f"Repeated pairs: {facts['repeated_rows']:,} rows repeat an earlier pair. A pair is one exposure; each of its "
        "rows is trained on, so its target is their mean label.",
    ]
    if facts["train_positives"] == facts["train_rows"]:
        lines.append("The log counts as likes only: items that a user has not seen stand in for dislikes.")
    if facts["evaluation"] != "none":
        lines += [
            _part_line("Validation", facts["valid_rows"], facts["valid_users"], facts["valid_users_left_out"]),
            _part_line("Test", facts["test_rows"], facts["test_users"], facts["test_users_left_out"]),
            f"Overlap: {facts['test_rows_in_train']:,} test rows are also training pairs; test_unseen omits them.",
            _RANKED[facts["candidates"]],
        ]
    if n_left_out := facts["randomized_rows_left_out"]:
        lines.append(f"{n_left_out:,} randomised rows are left out: the log lacks their user or item.")
    return [*lines, EVALUATION_NOTES[facts["evaluation"]]]


def _part_line(title: str, n_rows: int, n_users: int, n_left_out: int) -> str:
    return f"{title}: {n_rows:,} rows of {n_users:,} users; {n_left_out:,} users have no positive and are left out."


def _n_users(rows: Rows) -> int:
    return int(np.count_nonzero(np.bincount(rows.users)))


def _n_users_without_a_like(rows: Rows) -> int:
    return _n_users(rows) - _n_users(rows[rows.labels > 0])


def _matches_paper(split: Split) -> bool:
    """Whether the counts are those of the paper's Table 2, under its protocol."""
    paper, catalog = properties("paper")["datasets"].get(split.name), split.catalog
    counts = [len(catalog.user_ids), len(catalog.item_ids), len(split.train), len(split.randomized) + split.n_strangers]
    return bool(paper) and counts == paper["counts"] and bool(catalog.threshold == paper["threshold"])
