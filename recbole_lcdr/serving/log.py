"""The trained users' own rows, which a saved model keeps so that fresh rows can be added to them."""

from dataclasses import dataclass, replace
from typing import Self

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

    @classmethod
    def of(cls, histories: Histories) -> Self:
        rows = histories.of_rows(np.argsort(histories.users, kind="stable"))
        offsets = np.searchsorted(rows.users, np.arange(rows.n_users + 1))
        columns = (rows.items.astype(np.int32), rows.labels > 0, rows.ratings, rows.proxies.astype(np.int32))
        return cls(offsets, *columns, rows.times)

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
    keys = ["users", "items", "ratings", *(["times"] if stored.times is not None and fresh.times is not None else [])]
    stored_keys, fresh_keys = (pd.MultiIndex.from_arrays([vars(rows)[key] for key in keys]) for rows in (stored, fresh))
    fresh = fresh.of_rows(~fresh_keys.isin(stored_keys))
    if stored.times is not None and fresh.times is None:
        fresh = replace(fresh, times=np.full(len(fresh.users), stored.times.max() + 1))
    columns = [name for name in ("users", "items", "labels", "ratings", "times") if vars(stored)[name] is not None]
    return replace(stored, **{name: np.concatenate([vars(stored)[name], vars(fresh)[name]]) for name in columns})
