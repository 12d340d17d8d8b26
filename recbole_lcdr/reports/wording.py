"""Figures and verdicts in words, alike for every command."""

from collections.abc import Mapping

from recbole_lcdr.evaluation.pooled import POOLED_AUC, POOLED_CORRELATION
from recbole_lcdr.evaluation.statistics import Verdict

_INITIALISMS = {"ndcg", "mrr", "map", "auc", "gauc", "mse", "mae", "rmse"}
_TITLES = {POOLED_AUC: "Pooled AUC", POOLED_CORRELATION: "pooled correlation"}
_MOST_USERS = 10**6


def metric_title(metric: str) -> str:
    """``ndcg@5`` as a table prints it."""
    name, at, cutoff = metric.partition("@")
    if name in _TITLES:
        return _TITLES[name]
    return (name.upper() if name in _INITIALISMS else name.capitalize()) + at + cutoff


def sentence(name: str, verdict: Verdict, figure: str) -> str:
    """The verdict on ``name``. ``figure`` says what was measured, with its interval."""
    if verdict.outcome in ("better", "worse"):
        return f"{name} is {verdict.outcome} than {verdict.baseline}: {figure}."
    return f"{name} against {verdict.baseline}: {verdict.outcome}. No evidence of a gain: {figure}."


def advice(verdict: Verdict, n_users: int, kind: str) -> str:
    """What would settle an inconclusive verdict that rests on ``n_users`` users of a ``kind``; else nothing."""
    if verdict.limit in ("seeds", "splits"):
        return f" Most of the interval is the spread over {verdict.limit}: run more {verdict.limit}."
    if verdict.users_factor is None:
        return ""
    needed = int(float(f"{verdict.users_factor * n_users:.2g}"))
    amount = "Over a million" if needed > _MOST_USERS else f"About {max(needed, n_users + 1):,}"
    return f" {amount} {kind} would settle a gap this size; there are {n_users:,}."


def numbers(values: list[int]) -> str:
    """Whole numbers, as a range if they are consecutive."""
    is_range = len(values) > 2 and values == list(range(values[0], values[-1] + 1))
    return f"{values[0]} to {values[-1]}" if is_range else ", ".join(map(str, values))


def settings_text(settings: Mapping[str, object]) -> str:
    """``key=value`` for each setting that has a value."""
    return ", ".join(f"{key}={value}" for key, value in settings.items() if value is not None) or "no settings"
