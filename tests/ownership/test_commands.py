"""Every command that writes is held to the rule."""

import errno
import json
import os
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLE, SMALL, flags, quick, read_example

import recbole_lcdr
from recbole_lcdr import MF, LCDRError, compare, convert, load, train
from recbole_lcdr.cli import main
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.ownership import OutputError

RUN = SMALL | quick("MF", epochs=1, output_dir="out")
STUDY = SMALL | {"epochs": 1, "seeds": 1, "workers": 1, "output_dir": "out"}


def evaluate(**options):
    shown = read_example("randomized")
    pd.DataFrame({"user_id": shown["customer"], "item_id": shown["sku"]}).drop_duplicates().to_csv(
        "lists.csv", index=False
    )
    return recbole_lcdr.evaluate(lists="lists.csv", randomized=EXAMPLE / "randomized.csv", output_dir="out", **options)


WRITERS = {
    "train": lambda **options: train(**RUN, **options),
    "compare": lambda **options: compare(**STUDY, models=["Popularity"], **options),
    "reproduce": lambda **options: recbole_lcdr.reproduce(**STUDY, **options),
    "tune": lambda **options: recbole_lcdr.tune(**RUN, **options),
    "evaluate": evaluate,
    "convert": lambda **options: convert("out", interactions=EXAMPLE / "ratings.csv", data_path=".", **options),
    "save": lambda **_: train(**RUN | {"output_dir": "run"}).model.save("out"),
}


def put(name, text="mine"):
    path = Path("out", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def contents():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


class Stopped(MF):
    """Is interrupted in its second epoch for as long as the file ``stop`` exists."""

    def end_epoch(self, epoch, rows):
        if epoch == 2 and os.path.exists("stop"):
            raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("train", name) for name in ("config.yaml", "result.json", "scores.csv", "model", "model/model.json")),
        ("train", "checkpoints/phase-two.safetensors"),
        *(("compare", name) for name in ("table.tex", "report.html", "verdicts.csv", "figures/training.png")),
        *(("reproduce", name) for name in ("ablation.csv", "figures/lambda.pdf", "winners.yaml")),
        *(("tune", name) for name in ("best.yaml", "result.json", "trials/0.json")),
        *(("evaluate", name) for name in ("estimates.csv", "report.html")),
        *(("convert", name) for name in ("manifest.json", "out.inter")),
        ("save", "model.json"),
    ],
)
def test_a_users_file_is_refused_even_with_overwrite_and_nothing_is_written(command, name):
    file = put(name)
    with pytest.raises(LCDRError, match=r"not written by|did not write"):
        WRITERS[command](overwrite=True)
    assert contents() == {file: b"mine"}


@pytest.mark.parametrize("command", ["train", "compare", "evaluate", "convert", "save"])
def test_a_users_other_files_outlive_a_command_and_its_repetition(command):
    names = ["checkpoints/epoch3.pt", "model/weights-best.safetensors", "weights-best.safetensors", "runs/mine.json"]
    files = [put(name) for name in [*names, "figures/mine.png", ".lock"]]
    WRITERS[command]()
    WRITERS[command]()
    assert {file.read_text() for file in files} == {"mine"}


@pytest.mark.parametrize("command", ["train", "compare", "evaluate", "convert", "save"])
@pytest.mark.parametrize("files_that_fit", [0, 1])
def test_a_full_disk_is_named_and_the_command_can_be_run_again(command, files_that_fit, monkeypatch):
    replace, written = os.replace, []

    def run_out_of_space(scratch, path):
        if "out" in Path(os.path.relpath(path)).parts:
            written.append(path)
            if len(written) > files_that_fit:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace(scratch, path)

    with monkeypatch.context() as full, pytest.raises(OutputError, match="disk is full"):
        full.setattr(os, "replace", run_out_of_space)
        WRITERS[command]()
    assert not list(Path().rglob("*.tmp"))
    WRITERS[command]()


@pytest.mark.parametrize("other", [{"model": "IPS"}, {"dataset": "shop"}])
def test_another_model_or_data_set_needs_overwrite_and_a_result_keeps_its_own_model(other, capsys):
    convert("shop", interactions=EXAMPLE / "ratings.csv", randomized=EXAMPLE / "randomized.csv")
    settings = {"model": "MF", "epochs": 1, "output_dir": "out"}
    first = train(**settings)
    lists, before = load("out").recommend("1"), contents()
    assert main(flags(settings | other)) == 2
    assert "earlier run of MF on synthetic" in capsys.readouterr().err and contents() == before
    assert main([*flags(settings | other), "--overwrite"]) == 0
    assert not load("out").item_vectors().equals(first.model.item_vectors())
    assert first.model.recommend("1").equals(lists) and len(os.listdir("out/model")) == 2


def test_retraining_the_same_pair_replaces_it_even_if_its_model_is_damaged():
    train(**RUN)
    for file in Path("out/model").iterdir():
        file.write_bytes(file.read_bytes()[:200])
    train(**RUN, seed=7)
    assert json.loads(Path("out/result.json").read_text())["seed"] == 7 and load("out").name == "MF"


def test_another_runs_checkpoint_needs_overwrite():
    settings = RUN | {"model": Stopped, "epochs": 3}
    Path("stop").touch()
    with pytest.raises(KeyboardInterrupt):
        train(**settings)
    os.remove("stop")
    with pytest.raises(ConfigError, match=r"seed was 1230, is now 7.*--overwrite"):
        train(**settings, seed=7)
    assert train(**settings, seed=7, overwrite=True).test == train(**settings | {"output_dir": None}, seed=7).test
    assert not Path("out/checkpoints").exists()


def test_a_users_file_that_looks_like_ours_is_still_not_ours():
    compare(**STUDY, models=["Popularity"])
    lookalike = put("figures/lambda.png", "Matplotlib")
    with pytest.raises(OutputError, match=r"lambda\.png"):
        compare(**STUDY, models=["Popularity"], overwrite=True)
    assert lookalike.read_text() == "Matplotlib"


def test_overwrite_redoes_only_the_runs_of_a_study_that_differ():
    compare(**STUDY, models=["Popularity"])
    [kept], [redone] = Path("out/runs").glob("Popularity-*"), Path("out/runs").glob("MF-*")
    before = contents()
    compare(**STUDY | {"epochs": 2}, models=["Popularity"], overwrite=True)
    assert kept.read_bytes() == before[kept] and redone.read_bytes() != before[redone]
