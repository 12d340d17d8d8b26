"""What an editor and a type checker see."""

import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SMALL

import recbole_lcdr
from recbole_lcdr import MF, train
from recbole_lcdr.errors import ConfigError

SCRIPT = """
from pathlib import Path
import recbole_lcdr
from recbole_lcdr import LCDR, compare, convert, evaluate, load, recommend, train

convert("shop", interactions="log.csv", skip_columns=["email"], overwrite=True)
result = train(dataset="shop", model=LCDR, epochs=5, topk=[5, 10], output_dir=Path("out"), config_dict={"damping": 1})
score: float = result.test["ndcg@5"]
compare(dataset=["coat", "shop"], split_seed=[1, 2], models="LCDR,MF").verdicts["LCDR"].outcome
evaluate(dataset="shop", model_dir="out", k=5)
load("out").recommend(["c001"], k=3, user_column="who")
train(datset="shop")  # wrong
train(epochs="ten")  # wrong
result.nonsense  # wrong
recbole_lcdr.trian()  # wrong
compare(seeds=2).verdict  # wrong
load("out").recommend(k="3")  # wrong
recommend("out", user_colum="who")  # wrong
"""


def test_mypy_finds_each_mistake_in_a_users_script_and_nothing_else():
    pytest.importorskip("mypy")
    Path("script.py").write_text(SCRIPT)
    # The project's own cache, which .ci/run has just filled, makes this take seconds.
    command = [sys.executable, "-m", "mypy", str(Path("script.py").resolve())]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    wrong = {number for number, line in enumerate(SCRIPT.splitlines(), start=1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"script\.py:(\d+): error", printed))) == wrong, printed


def test_the_generated_files_are_up_to_date():
    for path, content in runpy.run_path(str(ROOT / "scripts/generate.py"))["generated"]().items():
        assert path.read_text(encoding="utf-8") == content, "run python scripts/generate.py"


@pytest.mark.parametrize("name", recbole_lcdr.__all__)
def test_every_public_name_has_a_docstring_of_its_own(name):
    member = getattr(recbole_lcdr, name)
    assert member.__doc__ and not member.__doc__.startswith(f"{name}(")
    assert inspect.isclass(member) or "return" in member.__annotations__


def test_a_misspelt_key_in_a_users_model_raises():
    class Misspelt(MF):
        def __init__(self, config, dataset):
            super().__init__(config, dataset)
            config["embeding_size"]

    with pytest.raises(ConfigError, match=r"no setting 'embeding_size'\. Did you mean 'embedding_size'"):
        train(**SMALL, model=Misspelt)
