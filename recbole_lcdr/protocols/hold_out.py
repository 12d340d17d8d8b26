"""The default without randomised rows: hold out each user's latest rows, and rank the whole catalogue."""

from dataclasses import replace

import numpy as np

from recbole_lcdr.data.rows import Rows, contains, distinct
from recbole_lcdr.protocols.paper import divide_by_user
from recbole_lcdr.protocols.split import Protocol, Split
from recbole_lcdr.settings.protocol import ProtocolSettings

HELD_OUT_SHARE = 0.2
LEAST_PAIRS = 3
MOST_USERS = 10_000  # Each of them is ranked against every item.


def on_latest_rows(whole: Split, settings: ProtocolSettings) -> Split:
    """``whole`` with part of its log held out; or as it is, if the log is too small to judge anything."""
    log = whole.train
    is_held = _is_held(log, np.random.default_rng(settings.split_seed))
    held_out = log[is_held]
    if not held_out:
        return whole
    valid, test = divide_by_user(held_out[np.argsort(held_out.pairs(), kind="stable")], settings)
    if not (valid.labels.any() and test.labels.any()):
        return whole
    protocol = Protocol("held_out", "catalogue", "catalogue", settings.repeatable)
    return replace(whole, protocol=protocol, train=log[~is_held], valid=valid, test=test, held_out=held_out)


def _is_held(log: Rows, rng: np.random.Generator) -> np.ndarray:
    """Which rows are some users' latest. All rows of a repeated pair go together, dated by the first of them."""
    n_pairs = np.bincount(distinct(log.pairs()) >> 32)
    quotas = np.where(n_pairs >= LEAST_PAIRS, np.maximum(1, (HELD_OUT_SHARE * n_pairs).astype(int)), 0)
    quotas[rng.permutation(np.flatnonzero(quotas))[MOST_USERS:]] = 0
    is_held = quotas[log.users] > 0
    theirs = log[is_held]
    pairs, first_times = _distinct_pairs(theirs)
    users = pairs >> 32
    latest_first = pairs[np.lexsort((rng.random(len(pairs)), -first_times, users))]
    places = np.arange(len(users)) - np.searchsorted(users, users)
    is_held[is_held.copy()] = contains(np.sort(latest_first[places < quotas[users]]), theirs.pairs())
    return is_held


def _distinct_pairs(log: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The sorted pairs and when each first occurs. Without times they all tie, so chance decides."""
    order = np.argsort(log.pairs())
    pairs = log.pairs()[order]
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    first_times = np.zeros(len(starts)) if log.times is None else np.minimum.reduceat(log.times[order], starts)
    return pairs[starts], first_times
