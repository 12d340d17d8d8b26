"""RecBole's own general models under our trainer."""

from pathlib import Path

import numpy as np
import pytest
import torch
from support import SMALL, fitted, prepared

from recbole_lcdr import train
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.catalog import find_model, stock_names

NEED_THEIR_OWN_TRAINER = ["NCL", "RaCT"]
OWN = {
    "ConvNCF": {"embedding_size": 64},
    "NCEPLRec": {"rank": 10},
    "ItemKNN": {"k": 10},
    "DMF": {"inter_matrix_type": "01"},
    "FISM": {"reg_weights": "[1e-2, 1e-2]"},
    "GCMC": {"gcn_output_dim": 20},
    "NNCF": {"num_conv_kernel": 4},
    "DGCF": {"train_batch_size": None, "sim_users": 200},
}


@pytest.mark.filterwarnings("ignore:::recbole")
@pytest.mark.parametrize("name", sorted(set(stock_names()) - set(NEED_THEIR_OWN_TRAINER)))
def test_it_trains_for_an_epoch_and_ranks_rows_and_the_catalogue(name):
    one_epoch = {"epochs": 1} if "epochs" in find_model(name).defaults else {}
    modes = {"mode": {"valid": "uni3", "test": "full"}}
    trainer, _, valid, test = fitted(name, **{"sim_users": 40, "eval_args": modes} | one_epoch | OWN.get(name, {}))
    assert trainer.scores(valid).unique().numel() > 1
    assert 0 < trainer.evaluate(test)["recall@10"] < 1


@pytest.mark.parametrize("name", NEED_THEIR_OWN_TRAINER)
def test_a_model_with_a_trainer_of_its_own_is_refused(name):
    with pytest.raises(ConfigError, match="trainer of its own"):
        prepared(name)


def test_a_value_that_recboles_model_refuses_is_a_clear_error():
    with pytest.raises(ConfigError, match="DMF refuses its settings: The inter_matrix_type"):
        prepared("DMF", inter_matrix_type="stars")


def test_a_model_that_scores_from_a_cache_is_left_at_its_best_epoch():
    trainer, _, valid, _ = fitted("SGL", epochs=40, stopping_step=2, learning_rate=0.1)
    scores = trainer.method.phase_logs["phase two"].scores
    assert trainer.evaluate(valid)["ndcg@5"] == max(scores) != scores[-1]


def test_several_dislikes_come_in_recboles_layout():
    trainer, train, valid, _ = prepared("SimpleX", epochs=1, train_neg_sample_args={"sample_num": 4})
    liked, batches, forward = set(train.positives().rows.pairs()), [], trainer.model.forward

    def record(users, items, history, lengths, dislikes):
        batches.append((users[:, None] << 32 | dislikes).numpy())
        return forward(users, items, history, lengths, dislikes)

    trainer.model.forward = record
    trainer.fit(train, valid)
    assert batches[0].shape == (256 // 4, 4)
    assert not liked & set(np.concatenate(batches).ravel())


def test_dynamic_sampling_keeps_the_best_scored_draw():
    trainer, _, _, _ = fitted("BPR", epochs=1, train_neg_sample_args={"dynamic": True, "candidate_num": 30})
    rows = trainer.method.epoch_rows()
    drawn = rows.draw()
    hardest = rows.with_hardest_dislikes(drawn, score=lambda users, items: items.float())
    assert torch.equal(hardest.items[:, 0], drawn.items[:, 0])
    assert hardest.items[:, 1].float().mean() > 45 > 30 > drawn.items[:, 1].float().mean()


def test_a_plain_model_of_your_own_gets_recboles_keys_and_no_misspelt_one():
    Path("mine.py").write_text("""
from recbole.model.general_recommender import BPR

class Reads(BPR):
    def __init__(self, config, dataset):
        super().__init__(config, dataset)
        assert config["n_layers"] == 3

class Misspells(BPR):
    def __init__(self, config, dataset):
        config["embeding_size"]
""")
    assert train(**SMALL, model="mine.py:Reads", epochs=1, n_layers="3").test
    with pytest.raises(ConfigError, match="Did you mean 'embedding_size'"):
        train(**SMALL, model="mine.py:Misspells")
