"""The guides run as written."""

import io
import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLE, ROOT

from recbole_lcdr import load
from recbole_lcdr.cli import main


@pytest.fixture
def follow(capsys):
    """Runs a page's blocks in order. Gives what each command printed, and the names that its Python defined."""
    shutil.copytree(EXAMPLE, "dataset/example")

    def run(page):
        printed, names = [], {}
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        for language, block in re.findall(r"```(bash|python)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(block, names)
                continue
            for line in block.replace("\\\n", " ").splitlines():
                command, _, file = line.partition(" > ")
                assert main(shlex.split(command)[1:]) == 0, line
                printed.append(capsys.readouterr().out)
                if file:
                    Path(file).write_text(printed[-1], encoding="utf-8")
        return printed, names

    return run


def test_the_guide_from_csv_to_recommendations(follow):
    (converted, compared, _, *lists), _ = follow("own-data.md")
    known, ruled, new_users, new_items, similar = (pd.read_csv(io.StringIO(text)) for text in lists)
    assert "user = 'customer', item = 'sku', rating = 'stars'" in converted
    assert "LCDRPlus is better than MF" in compared
    assert (len(known), len(ruled), len(similar)) == (6, 3, 3)
    assert list(new_users["source"].unique()) == ["history", "features", "popular"]
    assert list(new_items["item_source"]) == ["features"] * 2
    assert load("saved/shop-copy").name == "LCDR"


def test_the_guide_to_serving_a_shop(follow):
    _, names = follow("serving.md")
    estimates = pd.read_csv("saved/check/estimates.csv")
    assert len(estimates) == 2 and (estimates["low"] < estimates["high"]).all()

    def get(query):
        [body] = names["app"]({"QUERY_STRING": query}, lambda status, headers: None)
        return [line["item_id"] for line in json.loads(body)]

    before = get("user=c001")
    assert before == list(load("saved/today").recommend("c001")["item_id"])
    assert before[0] not in get(f"user=c001&viewed={before[0]}") and len(get("viewed=gone")) == 10
    load("saved/last-week").save("saved/live")
    assert get("user=c001") == list(pd.read_csv("last-week.csv").query("user_id == 'c001'")["item_id"])


def test_the_guide_to_evidence(follow):
    printed, names = follow("evidence.md")
    assert "plus is better than popular" in printed[-1]
    assert list(names["result"].estimates["name"]) == ["today", "plus"]
