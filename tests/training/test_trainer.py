import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from support import COMMAND, ROOT, SMALL, fitted, flags, quick, wait_for
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from recbole_lcdr import train
from recbole_lcdr.errors import ConfigError, DivergedError
from recbole_lcdr.files import read_json
from recbole_lcdr.nn import autoencoders, optimizer
from recbole_lcdr.training import checkpoint
from recbole_lcdr.training.phase_one import forget_fits


def test_seeds_repeat_in_both_phases_and_leave_the_split_alone():
    runs = []
    for seed in (1, 1, 2):
        forget_fits()
        trainer, _, _, test = fitted(seed=seed)
        runs.append((trainer.method.posteriors[0].mean, trainer.model.factors.users.weight, test.batch.users))
    assert [torch.equal(a, b) for a, b in zip(runs[0], runs[1], strict=True)] == [True, True, True]
    assert [torch.equal(a, b) for a, b in zip(runs[0], runs[2], strict=True)] == [False, False, True]


def test_a_reused_phase_one_changes_nothing():
    first = fitted(embedding_size=4)[0]
    reused, _, _, test = fitted()
    assert reused.method.phase_logs["phase one"] is first.method.phase_logs["phase one"]
    forget_fits()
    assert torch.equal(fitted()[0].scores(test), reused.scores(test))
    other = fitted(alignment_weight=0.1)[0]
    assert other.method.phase_logs["phase one"].scores != first.method.phase_logs["phase one"].scores


def test_both_phases_stop_early_and_keep_their_best_epoch():
    trainer, _, valid, _ = fitted(
        epochs=500, stopping_step=3, vae_epochs=500, vae_stopping_step=4, vae_min_gain=0, learning_rate=0.02
    )
    first, second = trainer.method.phase_logs.values()
    assert (len(first.scores) - first.best_epoch, len(second.scores) - second.best_epoch) == (4, 3)
    assert first.best_score == min(first.scores)
    assert trainer.evaluate(valid)["ndcg@5"] == max(second.scores) != second.scores[-1]


@pytest.mark.parametrize("setting", ["learning_rate", "vae_learning_rate"])
@pytest.mark.parametrize("rate", [1e4, 1e30])
def test_divergence_names_the_setting_and_saves_nothing(setting, rate):
    with pytest.raises(DivergedError, match=f"Lower {setting}"):
        train(**SMALL, **quick(output_dir="out", **{setting: rate}))
    assert not Path("out").exists()


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("model", "phase"),
    [
        ("LCDR", "phase one"),
        ("LCDR", "phase two"),
        ("RD-DR", "phase two"),
        ("InvPref", "phase two"),
    ],
)
def test_an_interrupted_run_ends_as_the_unbroken_one(model, phase, is_large, monkeypatch):
    if is_large:
        for module, name, value in (
            (optimizer, "_DENSE_VALUES", 0),
            (autoencoders, "EXACT_PAIRS", 0),
            (autoencoders, "SAMPLED_ITEMS", 16),
        ):
            monkeypatch.setattr(module, name, value)
        monkeypatch.setattr(optimizer, "_DENSE_ROWS_PER_BATCH_ROW", 0.5)
    monkeypatch.setattr(checkpoint, "_SECONDS_BETWEEN_SAVES", 0)
    settings, save, saved = SMALL | quick(model), checkpoint.Checkpoints.save, []

    def save_and_die_once(self, name, tensors, facts):
        save(self, name, tensors, facts)
        saved.append((name, len(facts["losses"])))
        if saved[-1] == (phase, 3):
            raise KeyboardInterrupt

    train(**settings, output_dir="unbroken")
    monkeypatch.setattr(checkpoint.Checkpoints, "save", save_and_die_once)
    forget_fits()
    with pytest.raises(KeyboardInterrupt):
        train(**settings, output_dir="broken")
    forget_fits()
    with pytest.raises(ConfigError, match="seed was 1230, is now 7"):
        train(**settings, output_dir="broken", seed=7)
    train(**settings, output_dir="broken")
    assert len(saved) == len(set(saved))
    assert Path("broken/scores.csv").read_bytes() == Path("unbroken/scores.csv").read_bytes()
    assert not Path("broken/checkpoints").exists()


def test_a_killed_process_resumes(caplog):
    settings = SMALL | quick(epochs=300, stopping_step=300)
    with subprocess.Popen([*COMMAND, *flags(settings), "--output_dir=killed"]) as process:
        wait_for(Path("killed/checkpoints/phase-two.safetensors").exists)
        process.kill()
    with caplog.at_level("INFO", "recbole_lcdr"):
        resumed = train(**settings, output_dir="killed")
    assert "Resuming phase two" in caplog.text
    assert resumed.test == train(**settings).test


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's memory counters")
@pytest.mark.parametrize("model", ["LCDR", "LCDRPlus"])
def test_memory_follows_the_rows(model):
    """100,000 x 20,000 floats would be 8 GB, and so would histories padded to the longest."""
    rng = np.random.default_rng(0)
    users = np.r_[np.zeros(20_000, int), rng.integers(100_000, size=980_000)]
    items = np.r_[np.arange(20_000), rng.integers(20_000, size=980_000)]
    pd.DataFrame({"user": users, "item": items, "click": rng.integers(2, size=10**6)}).to_parquet("log.parquet")
    script = f"""
import sys; sys.path.insert(0, {str(ROOT)!r})
from recbole_lcdr import convert, train
convert("big", interactions="log.parquet")
model = train(dataset="big", model={model!r}, epochs=1, vae_epochs=2, use_gpu=False).model
assert len(model.recommend(range(5000))) > 49_000
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""
    assert int(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout) < 2_500_000


@pytest.mark.parametrize("name", ["LCDR", "iDCF"])
def test_the_default_phase_one_does_not_collapse(name):
    train(model=name, epochs=1, output_dir="out")
    assert read_json(Path("out/result.json"))["active_dimensions"] >= 2


def test_curves_go_to_tensorboard():
    phases = train(**SMALL, **quick(tensorboard_dir="curves")).details["phases"]
    [folder] = Path("curves").iterdir()
    events = EventAccumulator(str(folder)).Reload()
    for name, phase in phases.items():
        assert [event.value for event in events.Scalars(f"{name}/loss")] == pytest.approx(phase["losses"])
    assert [event.value for event in events.Scalars("phase two/validation")] == pytest.approx(phase["scores"])


@pytest.mark.parametrize(
    "changed",
    [
        {"learner": "sgd"},
        {"clip_grad_norm": {"max_norm": 1e-9}},
        {"shuffle": False},
        {"train_neg_sample_args": {"sample_num": 2}},
    ],
    ids=lambda changed: next(iter(changed)),
)
def test_recboles_training_keys_reach_our_models(changed):
    plain, _, _, test = fitted("MF")
    assert not torch.allclose(fitted("MF", **changed)[0].scores(test), plain.scores(test), atol=1e-3)


def test_with_eval_step_0_nothing_is_validated_and_the_last_epoch_is_kept():
    log = fitted("MF", eval_step=0)[0].method.phase_logs["phase two"]
    assert (log.scores, log.best_epoch) == ([None] * 4, 4)
