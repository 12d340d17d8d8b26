import numpy as np
import pytest
import torch
from support import fitted, prepared

from recbole_lcdr import Config, Dataset
from recbole_lcdr.evaluation.recovery import mean_correlation
from recbole_lcdr.nn.autoencoders import Users
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.trainer.trainer import build_model
from recbole_lcdr.training.phase_one import forget_fits


def after_phase_one(rows=slice(None), **settings):
    model = prepared(**settings)[0].method
    model.data = model.data.with_rows(model.data.rows[rows])
    model.fit_phase_one()
    return model


def recovered(**settings):
    config = Config(config_dict={"sim_preset": "idcf", "sim_seed": 100, "show_progress": False, **settings})
    split = load_split(config.settings)
    model = build_model(config, Dataset(config, split).build()[0])
    model.fit_phase_one()
    return mean_correlation(split.confounder, model.posteriors[0].mean.numpy())


def test_the_constraint_carries_the_proxies_into_the_code():
    assert recovered(model="iDCF") > 0.8
    assert recovered(model="LCDR") > 0.78 > 0.65 > recovered(model="LCDR", alignment_weight=0)


def test_folds_of_equal_size_get_their_own_fits():
    first, second = after_phase_one(slice(0, 1500)), after_phase_one(slice(500, 2000))
    assert len(first.data) == len(second.data)
    forget_fits()
    assert torch.equal(second.posteriors[0].mean, after_phase_one(slice(500, 2000)).posteriors[0].mean)
    assert not torch.equal(first.exposure_models[0].main.item_output, second.exposure_models[0].main.item_output)


@pytest.mark.parametrize("change", [{"vae_min_gain": 0.5}, {"vae_refine_epochs": 1}, {"shuffle_proxies": True}])
def test_a_fit_is_not_reused_under_other_settings(change):
    assert after_phase_one().phase_logs["phase one"] is not after_phase_one(**change).phase_logs["phase one"]


def test_lambda_leaves_the_ivae_alone_and_refining_moves_only_the_encoder():
    def changed(one, other):
        weights = other.exposure_models[0].state_dict()
        state = one.exposure_models[0].state_dict()
        return {".".join(name.split(".")[:2]) for name in state if not torch.equal(state[name], weights[name])}

    default = after_phase_one()
    assert {name.split(".")[0] for name in changed(default, after_phase_one(alignment_weight=0))} == {"main"}
    encoder = {"main.item_input", "main.input_bias", "main.encoder"}
    assert changed(default, after_phase_one(vae_refine_epochs=0)) == encoder


def test_lcdrs_code_is_a_function_of_exposure_alone():
    model = after_phase_one()
    users = model.data.exposure(liked_only=False)
    without_proxies = Users(users.exposure, torch.zeros_like(users.proxies))
    assert torch.equal(model.exposure_models[0].posterior(without_proxies).mean, model.posteriors[0].mean)


def test_a_minimum_gain_ends_phase_one_sooner():
    logs = [fitted(vae_epochs=60, vae_min_gain=gain)[0].method.phase_logs["phase one"] for gain in (0, 0.5)]
    assert len(logs[0].losses) > len(logs[1].losses) == 6


def test_mcc_ignores_order_sign_and_scale_but_not_mixing():
    truth = np.random.default_rng(0).normal(size=(5000, 2))
    assert mean_correlation(truth, np.c_[3 - truth[:, 1], np.zeros(5000), 9 * truth[:, 0]]) == pytest.approx(1)
    assert mean_correlation(truth, truth @ [[1, 1], [1, -1]]) == pytest.approx(0.5**0.5, abs=0.02)
