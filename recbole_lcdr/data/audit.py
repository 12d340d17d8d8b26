"""A few facts about a split that change how its figures should be read."""

from typing import Any

import numpy as np

from recbole_lcdr.data.split import Rows, Split
from recbole_lcdr.settings.properties import properties

EVALUATION_NOTES = {
    "randomized": "Evaluated on randomised rows.",
    "presplit": "Evaluated on your own validation and test files: the figures are biased unless those were randomised.",
    "held_out": "No randomised rows: evaluated on a held-out part of the log, so the figures are biased "
    "and cannot show whether debiasing helped.",
    "none": "No randomised rows, and the log is too small to hold any out: trained on all of it, with no figures.",
}


def audit(split: Split) -> dict[str, Any]:
    pairs = np.sort((split.train + split.held_out).pairs())
    facts = {
        "dataset": split.name,
        "evaluation": split.evaluation,
        "users": len(split.catalog.user_ids),
        "items": len(split.catalog.item_ids),
        "train_rows": len(split.train),
        "train_positives": int(np.count_nonzero(split.train.labels)),
        "positive_threshold": float(split.catalog.threshold),
        "repeated_rows": int((np.diff(pairs) == 0).sum()),
        "user_features": split.catalog.user_features.names,
        "item_features": split.catalog.item_features.names,
        **_evaluation_facts("valid", split.valid),
        **_evaluation_facts("test", split.test),
        "test_rows_in_train": int((~split.test_is_unseen).sum()),
        "randomized_rows_left_out": split.n_strangers,
    }
    counts = [facts["users"], facts["items"], len(split.train), len(split.valid) + len(split.test) + split.n_strangers]
    paper = properties("paper")["datasets"].get(split.name, {})
    return facts | {"matches_paper": counts == paper.get("counts") and split.catalog.threshold == paper["threshold"]}


def audit_lines(facts: dict[str, Any]) -> list[str]:
    lines = [
        f"{facts['dataset']}: {facts['users']:,} users, {facts['items']:,} items, {facts['train_rows']:,} training "
        f"rows, {facts['train_positives']:,} of them positive (label = rating >= {facts['positive_threshold']:g}).",
        f"Features: {len(facts['user_features'])} of users (the proxies), {len(facts['item_features'])} of items.",
        f"Repeated pairs: {facts['repeated_rows']:,} rows repeat an earlier pair. A pair is one exposure; each of its "
        "rows is trained on, so its target is their mean label.",
    ]
    if facts["train_positives"] == facts["train_rows"]:
        lines.append("The log holds likes only: items that a user has not seen stand in for dislikes.")
    if facts["evaluation"] != "none":
        lines += [
            f"{title}: {facts[f'{role}_rows']:,} rows of {facts[f'{role}_users']:,} users; "
            f"{facts[f'{role}_users_left_out']:,} users have no positive and are left out."
            for role, title in (("valid", "Validation"), ("test", "Test"))
        ]
        lines.append(
            f"Overlap: {facts['test_rows_in_train']:,} test rows are also training pairs; test_unseen omits them."
        )
    if facts["randomized_rows_left_out"]:
        lines.append(
            f"{facts['randomized_rows_left_out']:,} randomised rows are left out: the log lacks their user or item."
        )
    return [*lines, EVALUATION_NOTES[facts["evaluation"]]]


def _evaluation_facts(role: str, rows: Rows) -> dict[str, int]:
    n_users = int(np.count_nonzero(np.bincount(rows.users)))
    n_scored = int(np.count_nonzero(np.bincount(rows.users, rows.labels)))
    return {f"{role}_rows": len(rows), f"{role}_users": n_users, f"{role}_users_left_out": n_users - n_scored}
