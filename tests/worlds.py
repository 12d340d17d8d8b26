"""Small worlds, each built on one method's assumption. Their randomised rows show the true preference.

``python tests/worlds.py`` prints the table of docs/baselines.md.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch
from support import fitted

from recbole_lcdr.data.tables import Tables, numbered_rows
from recbole_lcdr.protocols.choice import split_tables
from recbole_lcdr.settings.resolve import resolve_data

N_USERS, N_ITEMS, RANDOM_ITEMS = 600, 80, 20


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def tastes(random, personal=1.0, quality=1.0):
    """[users, items] logits of a like: three factors, and each item's quality."""
    factors = random.normal(size=(N_USERS, 3)) @ random.normal(size=(3, N_ITEMS))
    return personal * factors + quality * random.normal(size=N_ITEMS) - 1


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
def selective(seed=0, logs_propensities=False, personal=1.0):
    """Some items are rated mostly by those who like them, and others mostly by those who do not."""
    random = np.random.default_rng(seed)
    likes = random.random((N_USERS, N_ITEMS)) < sigmoid(tastes(random, personal))
    leanings = random.normal(size=N_ITEMS)
    chances = 0.4 * sigmoid(np.where(likes, leanings, -leanings) * 1.5)
    is_logged = random.random(likes.shape) < chances
    return split_of(is_logged, likes, likes, random, chances if logs_propensities else None)


@cache
def promoted(seed=0):
    """Only clicks are logged. A click needs relevance and exposure, and a quarter of the items are promoted."""
    random = np.random.default_rng(seed)
    likes = random.random((N_USERS, N_ITEMS)) < sigmoid(tastes(random, quality=0))
    exposure = np.where(random.random(N_ITEMS) < 0.25, 1, 0.25)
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


WORLDS = {
    "ItemMean": partial(selective, personal=0.0),
    "MF-Combined": selective,
    "CausE": selective,
    "AutoDebias": selective,
    "IPS": partial(selective, logs_propensities=True),
    "DR-JL": partial(selective, logs_propensities=True),
    "Rel-MF": promoted,
    "PDA": promoted,
    "MACR": promoted,
    "DICE": conformist,
}


def trained(name, split, weight_decay):
    settings = {"embedding_size": 16, "train_batch_size": 1024, "learning_rate": 0.02, "weight_decay": weight_decay}
    settings = {} if name == "ItemMean" else settings | {"epochs": 40, "stopping_step": 10}
    trainer, _, valid, _ = fitted(name, split, **settings)
    return trainer, valid


def beside_mf(name, seed, weight_decays):
    """The best validation NDCG@5 of MF and of ``name``, on the validation users that neither has learnt from."""
    split, figures = WORLDS[name](seed), {name: [], "MF": []}
    for model, found in figures.items():
        for weight_decay in weight_decays:
            trainer, valid = trained(model, split, weight_decay)
            found.append(trainer.validate().figures()["ndcg@5"])
        if learnt := getattr(trainer.model, "randomized", None):
            split = replace(split, valid=valid.rows[~np.isin(valid.rows.users, learnt.rows.users)])
    return max(figures["MF"]), max(figures[name])


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in WORLDS:
        plain, own = np.array([beside_mf(name, seed, (1e-5, 1e-4, 5e-4)) for seed in range(5)]).T
        print(f"| {name} | {plain.mean():.3f} | {own.mean():.3f} | {(own > plain).sum()} |", flush=True)
