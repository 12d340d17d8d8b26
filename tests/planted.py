"""Small random histories, and logs with a planted answer."""

import numpy as np

from recbole_lcdr.scoring import Histories


def histories(users, items, ratings=None, times=None, n_users=None, proxies=None):
    """A rating of 4 or more is a like; without ratings, every row is."""
    users, items = np.asarray(users, np.int64), np.asarray(items, np.int64)
    ratings = np.full(len(users), 5, np.float32) if ratings is None else np.asarray(ratings, np.float32)
    n_users = n_users or users.max() + 1
    proxies = np.zeros((n_users, 0), np.int64) if proxies is None else proxies
    times = None if times is None else np.asarray(times, float)
    return Histories(n_users, users, items, (ratings >= 4).astype(np.float32), ratings, proxies, times)


def random_histories(seed, n_users=30, n_items=20, n_rows=250):
    """With repeated pairs, tied times, and a last user and a last item that have no row."""
    rng = np.random.default_rng(seed)
    users, items = rng.integers(n_users - 1, size=n_rows), rng.integers(n_items - 1, size=n_rows)
    ratings, times = rng.integers(1, 6, n_rows), rng.integers(12, size=n_rows)
    return histories(users, items, ratings, times, n_users, rng.integers(1, 4, (n_users, 1)))


def walks(seed, n_users=300, n_items=60, length=10):
    """Each user goes through the items in the order of their numbers, from a start of their own."""
    starts = np.random.default_rng(seed).integers(n_items, size=n_users)
    users, steps = np.divmod(np.arange(n_users * length), length)
    return histories(users, (starts[users] + steps) % n_items, times=steps)


def clubs(seed, n_users=240, n_clubs=6, club_size=20, length=8):
    """User u likes only items whose number is u's, modulo ``n_clubs``."""
    places = np.random.default_rng(seed).random((n_users, club_size)).argsort(axis=1)[:, :length]
    users = np.repeat(np.arange(n_users), length)
    return histories(users, places.ravel() * n_clubs + users % n_clubs)
