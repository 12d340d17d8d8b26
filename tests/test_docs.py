"""The docs' examples run as written."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, SMALL, quick_for_stock, stock_data, stock_trainer

from recbole_lcdr import convert, register, train
from recbole_lcdr.cli import main


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def run_commands(page, capsys):
    outputs = []
    for line in "".join(blocks(page, "bash")).replace("\\\n", " ").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
        outputs.append(capsys.readouterr().out)
    return outputs


def test_a_new_method(capsys):
    Path("damped.py").write_text(blocks("extending.md", "python")[0])
    [compared] = run_commands("extending.md", capsys)
    assert "| Damped " in compared
    assert len(train(model="damped.py:Damped", epochs=1).model.recommend("1")) == 10


def test_the_readmes_way_from_a_file_to_lists(capsys):
    shutil.copytree(ROOT / "dataset" / "example", "dataset/example")
    for line in blocks("../README.md", "bash")[1].splitlines():
        capsys.readouterr()
        assert main(shlex.split(line)[1:]) == 0, line
    assert capsys.readouterr().out.startswith("user_id,rank,item_id")


def test_a_recbole_script_gives_the_commands_figures():
    names = {}
    exec(blocks("recbole.md", "python")[1], names)
    assert not list(Path().iterdir())
    assert names["trainer"].evaluate(names["test_data"]) == train(epochs=5).test


def test_the_new_method_runs_in_recboles_pipeline(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script.py"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    names = {"__name__": "damped"}
    exec(blocks("extending.md", "python")[0], names)
    register(names["Damped"])
    convert("synthetic", **SMALL)
    _, train_data, valid_data, _ = stock_data("Damped", "synthetic", **quick_for_stock("MF"))
    assert stock_trainer("Damped", "synthetic", train_data, **quick_for_stock("MF")).fit(train_data, valid_data)[0] > 0


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]
