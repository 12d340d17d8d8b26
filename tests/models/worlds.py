"""Small worlds, each built on one method's assumption. Their randomised rows show the true preference."""

from dataclasses import replace
from functools import cache

import numpy as np

from recbole_lcdr.data.tables import Tables, numbered_rows
from recbole_lcdr.protocols.choice import split_tables
from recbole_lcdr.settings.resolve import resolve_data

N_USERS, N_ITEMS, RANDOM_ITEMS = 600, 80, 20


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def tastes(random):
    """[users, items] logits of a like: three factors, and each item's quality."""
    factors = random.normal(size=(N_USERS, 3)) @ random.normal(size=(3, N_ITEMS))
    return factors + random.normal(size=N_ITEMS) - 1


def split_of(is_logged, logged_likes, true_likes, random, propensities=None):
    users, items = np.nonzero(is_logged)
    log = numbered_rows(users, items, logged_likes[users, items].astype(float))
    if propensities is not None:
        log["propensity"] = propensities[users, items]
    items = random.random((N_USERS, N_ITEMS)).argsort(axis=1)[:, :RANDOM_ITEMS].ravel()
    users = np.repeat(np.arange(N_USERS), RANDOM_ITEMS)
    randomized = numbered_rows(users, items, true_likes[users, items].astype(float))
    return split_tables(Tables(log, randomized, threshold=1), resolve_data({}))


@cache
def selective(seed=0, logs_propensities=False):
    """Some items are rated mostly by those who like them, and others mostly by those who do not."""
    random = np.random.default_rng(seed)
    likes = random.random((N_USERS, N_ITEMS)) < sigmoid(tastes(random))
    leanings = random.normal(size=N_ITEMS)
    chances = 0.4 * sigmoid(np.where(likes, leanings, -leanings) * 1.5)
    is_logged = random.random(likes.shape) < chances
    return split_of(is_logged, likes, likes, random, chances if logs_propensities else None)


@cache
def exposed(seed=0):
    """Only clicks are logged. A click needs relevance and exposure, which differs widely between items."""
    random = np.random.default_rng(seed)
    likes = random.random((N_USERS, N_ITEMS)) < sigmoid(tastes(random))
    exposure = random.permutation(np.geomspace(0.05, 1, N_ITEMS))
    clicks = likes & (random.random(likes.shape) < exposure)
    return split_of(clicks, clicks, likes, random)


@cache
def conformist(seed=0):
    """Only clicks are logged. Users click what they like, and to differing degrees what is in fashion."""
    random = np.random.default_rng(seed)
    interest = tastes(random)
    fashion = random.uniform(0, 2, (N_USERS, 1)) * 1.5 * random.normal(size=N_ITEMS)
    clicks = random.random(interest.shape) < 0.6 * sigmoid(interest + fashion - 1)
    return split_of(clicks, clicks, random.random(interest.shape) < sigmoid(interest), random)


def without_randomized_rows(split, kind="none"):
    nothing = split.valid[:0]
    return replace(split, protocol=replace(split.protocol, kind=kind), valid=nothing, test=nothing)
