import pytest
import torch
from support import SMALL, fitted, quick

from recbole_lcdr.experiments.run import Run
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve

USERS = torch.arange(1, 201)


def log_only_run(model="LCDR", **changes):
    settings = resolve(SMALL | quick(model, sim_random_items=0, **changes))
    run = Run(settings, load_split(settings))
    run.fit()
    return run


def test_the_papers_protocol_keeps_the_papers_score():
    model = fitted()[0].method
    assert list(model.terms) == [model.factors, model.confounder] and model.predicts_label


@pytest.mark.parametrize("name", ["LCDR", "VAE-iVAE", "DDCF-MF"])
def test_the_score_gains_the_decoders_logit_and_training_does_not(name):
    plain, weighted = (fitted(name, epochs=1, exposure_weight=weight)[0].method for weight in (0, 0.3))
    logits = [
        part.main.decode(posterior.mean) @ part.main.item_output.T
        for part, posterior in zip(weighted.exposure_models, weighted.posteriors, strict=True)
    ]
    gained = weighted.all_scores(USERS) - plain.all_scores(USERS)
    torch.testing.assert_close(gained[:, 1:], 0.3 * torch.stack(logits).mean(dim=0))
    torch.testing.assert_close(weighted.user_vectors(USERS) @ weighted.label_fit().items.T, plain.all_scores(USERS))


def test_validation_chooses_the_weight_and_the_refit_keeps_it():
    run = log_only_run()
    model = run.trainer.method
    assert run.trainer.validate().figures()["ndcg@5"] >= model.phase_logs["phase two"].best_score
    model.calibrate(lambda: -abs(float(model.exposure_logit.weight) - 0.05))
    assert float(run.refitted().trainer.method.exposure_logit.weight) == pytest.approx(0.05)


def test_a_given_weight_is_not_calibrated():
    assert float(log_only_run(exposure_weight=0.125).trainer.method.exposure_logit.weight) == 0.125
