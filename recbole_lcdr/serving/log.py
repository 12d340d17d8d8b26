"""The trained users' own rows, which a saved model keeps so that fresh rows can be added to them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recbole_lcdr.scoring import Histories, entries_of_rows


@dataclass(frozen=True)
class Log:
    """Rows in order of their users: user ``u`` has those from ``offsets[u]`` to ``offsets[u + 1]``."""

    offsets: np.ndarray
    items: np.ndarray
    labels: np.ndarray
    ratings: np.ndarray
    proxies: np.ndarray
    times: np.ndarray | None = None

    def histories(self, users: np.ndarray) -> Histories:
        """The histories of ``users``, who are numbered anew in the order given."""
        rows, counts = entries_of_rows(self.offsets, users)
        return Histories(
            len(users),
            np.repeat(np.arange(len(users)), counts),
            self.items[rows].astype(np.int64),
            self.labels[rows].astype(np.float32),
            self.ratings[rows],
            self.proxies[users].astype(np.int64),
            None if self.times is None else self.times[rows],
        )


def continued(stored: Histories, fresh: Histories) -> Histories:
    """The same users' ``stored`` rows, followed by those of ``fresh`` that do not repeat one.

    A caller may thus send a user's whole history or only its new part. Fresh rows without times are the latest.
    """
    by_time = stored.times is not None and fresh.times is not None
    fresh = fresh.of_rows(~_keys(fresh, by_time).isin(_keys(stored, by_time)))
    times = stored.times
    if times is not None:
        times = np.r_[times, np.full(len(fresh.users), times.max() + 1) if fresh.times is None else fresh.times]
    return replace(
        stored,
        users=np.r_[stored.users, fresh.users],
        items=np.r_[stored.items, fresh.items],
        labels=np.r_[stored.labels, fresh.labels],
        ratings=np.r_[stored.ratings, fresh.ratings],
        times=times,
    )


def _keys(rows: Histories, by_time: bool) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([rows.users, rows.items, rows.ratings, *([rows.times] if by_time else [])])
