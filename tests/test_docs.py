"""The docs' examples run as written."""

import re
import shlex
from pathlib import Path

import pytest
from support import ROOT

from recbole_lcdr import train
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


def test_a_recbole_script_gives_the_commands_figures():
    names = {}
    exec(blocks("extending.md", "python")[1], names)
    assert not list(Path().iterdir())
    assert names["trainer"].evaluate(names["test_data"]) == train(epochs=5).test


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]
