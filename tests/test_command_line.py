import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, SMALL, flags, quick, run_command

from recbole_lcdr import train
from recbole_lcdr.cli import main


def modules_after(*words):
    script = (
        f"import sys; from recbole_lcdr.cli import main; main({list(words)}); print(*sys.modules, file=open('m', 'w'))"
    )
    subprocess.run(
        [sys.executable, "-c", script], check=True, capture_output=True, env=os.environ | {"PYTHONPATH": str(ROOT)}
    )
    return set(Path("m").read_text().split())


def test_a_run_is_quiet_and_writes_only_its_output(tmp_path):
    for name in ("home", "tmp"):
        Path(name).mkdir()
    places = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp"), "PYTHONWARNINGS": "default::UserWarning"}
    done = run_command(*flags(SMALL), "--epochs", "1", "--vae_epochs=1", "--output_dir=out", env=os.environ | places)
    assert done.returncode == 0
    assert "warning" not in done.stderr.lower()
    assert "test_unseen" in done.stdout and "paper" not in done.stdout
    assert sorted(str(path) for path in Path().rglob("[!.]*") if path.parent.name != "model") == [
        *("home", "out", "out/config.yaml", "out/model", "out/result.json", "out/scores.csv", "tmp")
    ]


def test_commands_import_only_what_they_need():
    assert not {"torch", "pandas"} & (modules_after("--help") | modules_after("--lamda=1"))
    trained = modules_after(*flags(SMALL | quick(output_dir="out")))
    assert "recbole" in trained and not {"ray", "matplotlib", "torch._dynamo"} & trained
    served = modules_after("recommend", "--model_dir=out")
    assert "numpy" in served and not {"torch", "recbole", "ray", "sklearn"} & served


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--dataset=caot"], "Did you mean 'coat'? Known data sets: coat, kuairand"),
        (["trian"], "Did you mean 'train'"),
        (["--seed=1", "--seed=2"], "given twice"),
        (["--seed=1", "compare"], "The command comes first"),
        (["recommend"], "needs --model_dir"),
        (["recommend", "--model_dir=."], "no saved model"),
        (["convert", "--dataset=x", "--interactions=absent.csv"], "absent.csv"),
        (["convert", "--dataset=coat", "--users=u.csv"], "needs --interactions"),
    ],
)
def test_a_mistake_exits_with_2_and_leaves_nothing(words, message, capsys):
    assert main(words) == 2
    captured = capsys.readouterr()
    assert message in captured.err and not captured.out
    assert not os.listdir()


def test_config_yaml_repeats_the_run():
    first = train(**SMALL, **quick(seed=5, output_dir="first", metrics="MRR,AUC", topk="3,10"))
    assert main(["--config_files=first/config.yaml", "--output_dir=second"]) == 0
    assert json.loads(Path("second/result.json").read_text())["test"] == first.test
    assert {"mrr@3", "mrr@10", "auc", "ndcg@5"} <= set(first.test)
    assert list(pd.read_csv("second/scores.csv")) == ["user_id", "item_id", "label", "score"]
    assert Path("first/scores.csv").read_bytes() == Path("second/scores.csv").read_bytes()
