"""With eval_args, our command gives the figures of stock RecBole, which these tests run beside it."""

import numpy as np
import pytest
from support import stock_data, stock_trainer, write_atomic

from recbole_lcdr import Config, Dataset, Trainer
from recbole_lcdr.trainer.trainer import build_model

METRICS = ["Recall", "MRR", "NDCG", "Hit", "Precision", "MAP", "AveragePopularity"]
SHARED = {"metrics": METRICS, "topk": [10], "valid_metric": "NDCG@10", "eval_batch_size": 10**7}
FEATURES = {"inter": ["user_id", "item_id", "rating"], "user": ["user_id", "gender"], "item": ["item_id", "class"]}
MIXES = {
    "the defaults": {"eval_args": {"mode": "full"}},
    "ratios in time order": {"eval_args": {"split": {"RS": [7, 1, 2]}, "order": "TO"}},
    "leave one out": {"eval_args": {"split": {"LS": "valid_and_test"}, "order": "TO"}, "normalize_all": False},
    "no grouping, likes only": {"eval_args": {"group_by": None}, "val_interval": {"rating": "[4,inf)"}, "seed": 7},
    "k-core, no validation": {
        "eval_args": {"split": {"RS": [0.8, 0, 0.2]}},
        "user_inter_num_interval": "[60,400]",
        "item_inter_num_interval": "[30,inf)",
    },
    "duplicates, test only": {"eval_args": {"split": {"LS": "test_only"}}, "rm_dup_inter": "last"},
    "a filter on users, repeatable": {
        "eval_args": {"order": "RO"},
        "load_col": FEATURES,
        "val_interval": {"gender": ["F"]},
        "threshold": {"rating": 4},
        "repeatable": True,
    },
}


def our_figures(model, dataset, settings):
    config = Config(model, dataset, config_dict=settings)
    train, valid, test = Dataset(config).build()
    trainer = Trainer(config, build_model(config, train))
    return trainer.fit(train, valid)[1], trainer.evaluate(test)


@pytest.mark.parametrize("mix", MIXES)
def test_ease_and_item_knn_on_ml_100k(mix):
    settings = SHARED | MIXES[mix]
    _, train, valid, test = stock_data("EASE", "ml-100k", **settings)
    for model in ("EASE", "ItemKNN"):
        stock = stock_trainer(model, "ml-100k", train, **settings)
        their_valid = stock.fit(train, valid, saved=False)[1]
        ours = our_figures(model, "ml-100k", settings)
        for own, theirs in zip(ours, (their_valid, stock.evaluate(test, load_best_model=False)), strict=True):
            assert own == pytest.approx(dict(theirs or {}), abs=5e-4, rel=1e-4)


@pytest.fixture
def repeats():
    """Three groups of users, each with its own items, and many repeated pairs."""
    rng = np.random.default_rng(0)
    users = rng.integers(150, size=4000)
    items = np.where(rng.random(4000) < 0.8, 40 * (users % 3) + rng.zipf(1.3, 4000) % 40, rng.integers(120, size=4000))
    lines = "".join(f"u{u}\ti{i}\t{1 + (u + i) % 5}\t{t}\n" for t, (u, i) in enumerate(zip(users, items, strict=True)))
    write_atomic("repeats", inter="user_id:token\titem_id:token\trating:float\ttimestamp:float\n" + lines)
    return {"load_col": {"inter": ["user_id", "item_id", "rating", "timestamp"]}, "topk": [10]}


def their_test_figures(model, settings):
    _, train, valid, test = stock_data(model, "repeats", **settings)
    stock = stock_trainer(model, "repeats", train, **settings)
    stock.fit(train, valid)
    return dict(stock.evaluate(test))


@pytest.mark.parametrize("duplicates", [None, "first"])
def test_repeated_pairs_and_gauc(repeats, duplicates):
    settings = repeats | {"eval_args": {"order": "TO"}, "rm_dup_inter": duplicates, "reg_weight": 30}
    settings |= {"metrics": ["NDCG", "GAUC"], "valid_metric": "NDCG@10"}
    ours, theirs = our_figures("EASE", "repeats", settings)[1], their_test_figures("EASE", settings)
    assert ours == pytest.approx(theirs, abs=5e-4)


@pytest.mark.parametrize("mode", ["uni20", "pop20", {"valid": "uni5", "test": "full"}])
def test_sampled_modes_agree_within_their_noise(repeats, mode):
    settings = repeats | {"eval_args": {"mode": mode}, "rm_dup_inter": "first", "reg_weight": 30}
    ours, theirs = our_figures("EASE", "repeats", settings)[1], their_test_figures("EASE", settings)
    assert ours["ndcg@10"] == pytest.approx(theirs["ndcg@10"], abs=0.04)


@pytest.mark.parametrize(
    ("model", "own"),
    [
        ("BPR", {"train_neg_sample_args": {"distribution": "popularity", "sample_num": 2, "alpha": 0.5}}),
        ("BPR", {"train_neg_sample_args": {"dynamic": True, "candidate_num": 3}, "learner": "rmsprop"}),
        ("LightGCN", {"clip_grad_norm": {"max_norm": 5}}),
        ("RecVAE", {"hidden_dimension": 32, "latent_dimension": 8}),
        ("SimpleX", {"train_neg_sample_args": {"sample_num": 5}}),
    ],
)
def test_trained_models_agree_within_their_noise(repeats, model, own):
    settings = repeats | {"eval_args": {}, "rm_dup_inter": "first", "embedding_size": 16, "valid_metric": "NDCG@10"}
    settings |= {"epochs": 10, "learning_rate": 0.01, "train_batch_size": 512, "eval_batch_size": 10**6} | own
    seeded = [settings | {"seed": seed} for seed in range(3)]
    ours = np.mean([our_figures(model, "repeats", each)[1]["ndcg@10"] for each in seeded])
    theirs = np.mean([their_test_figures(model, each)["ndcg@10"] for each in seeded])
    assert ours == pytest.approx(theirs, abs=0.04) and ours > 0.12
