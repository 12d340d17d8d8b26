import subprocess
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml
from support import COMMAND, SMALL, flags, wait_for

from recbole_lcdr import MF, compare, reproduce, train
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.properties import properties

QUICK = SMALL | {"epochs": 3, "vae_epochs": 5, "embedding_size": 8}
FAULTY = """
import os
from recbole_lcdr import MF

class Raises(MF):
    def loss(self, batch):
        raise RuntimeError("<b>broken</b>")

class Dies(MF):
    def loss(self, batch):
        os._exit(1)
"""
HUNGRY = """
import os, time
from recbole_lcdr import MF

class Hungry(MF):
    def __init__(self, config, dataset):
        super().__init__(config, dataset)
        os.kept = b"x" * 400_000_000
        time.sleep(1.1)
"""


def modified_times():
    return {file: file.stat().st_mtime_ns for file in Path("out/runs").glob("*.json")}


def test_a_worker_that_has_grown_goes_on_working():
    Path("hungry.py").write_text(HUNGRY)
    assert not compare(**SMALL, epochs=1, models="hungry.py:Hungry", seeds=3, workers=2).failures


def test_failures_are_reported_and_the_rest_finish():
    Path("faulty.py").write_text(FAULTY)
    report = compare(
        **QUICK, models="faulty.py:Raises,faulty.py:Dies,LCDR,EASE,pop", seeds=2, workers=2, output_dir="out"
    )
    assert set(report.failures) == {"Raises", "Dies"}
    runs = pd.read_csv("out/runs.csv").set_index(["model", "seed"])
    assert list(runs.index) == [(name, seed) for name in ("MF", "LCDR", "EASE", "Popularity") for seed in (1230, 1231)]
    assert {"valid_ndcg@5", "test_recall@5", "test_unseen_ndcg@5"} <= set(runs)
    assert runs.loc[("LCDR", 1231), "test_ndcg@5"] == pytest.approx(train(**QUICK, seed=1231).test["ndcg@5"], abs=1e-12)
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert (
        "&lt;b&gt;broken" in page and "<b>" not in page and "http" not in page.replace("httpx", "").split("base64,")[0]
    )
    assert page.index("Verdict") < page.index("<table") < page.index("<img") < page.index("Data audit")
    assert all(
        Path("out", name).stat().st_size for name in ("table.md", "table.tex", "table.csv", "figures/intervals.pdf")
    )


def test_a_killed_comparison_resumes_and_refuses_other_settings():
    settings = QUICK | {"models": "LCDR", "seeds": 12, "epochs": 15, "output_dir": "out"}
    with subprocess.Popen([*COMMAND, "compare", *flags(settings)]) as process:
        wait_for(modified_times)
        workers = psutil.Process(process.pid).children()
        process.kill()
    before = modified_times()
    assert len(before) < 24
    assert len(compare(**settings, workers=1).runs.drop_duplicates(["model", "seed"])) == 24
    assert before.items() <= modified_times().items()
    wait_for(lambda: all(not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE for worker in workers), 20)
    for change in ({"epochs": 4}, {"split_seed": 1}, {"sim_seed": 1, "seed": 0}):
        with pytest.raises(ConfigError, match="other settings"):
            compare(**settings | change)


def test_without_confounding_there_is_no_evidence_of_a_gain():
    report = compare(sim_users=600, sim_confounding=0, sim_exposure="ignores", models="LCDR", seeds=3, workers=1)
    assert f"No evidence of a gain: NDCG@5 {report.verdicts['LCDR'].interval}" in str(report)


def test_a_copy_of_mf_is_no_different():
    class Twin(MF):
        pass

    report = compare(**SMALL, epochs=2, models=[Twin], seeds=2, workers=1)
    assert report.verdicts["Twin"].outcome == "no difference" and "nan" not in str(report).lower()


def test_reproduce_gives_the_whole_study():
    report = reproduce(**QUICK, seeds=2, workers=1, output_dir="out")
    tables = {table.name: table for table in report.tables}
    assert not report.failures
    assert sorted(row[0] for row in tables["table"].rows) == sorted(properties("paper")["table_3"])
    assert [row[0] for row in tables["ablation"].rows] == ["LCDR w/o LC", "LCDR"]
    assert [len(tables[name].rows) for name in ("times", "proxies", "recovery")] == [3, 6, 5]
    plots = {"intervals", "confounders", "training", "lambda", "recovery"}
    assert {file.stem for file in Path("out/figures").glob("*.pdf")} == plots
    assert "Paper" not in Path("out/table.md").read_text(encoding="utf-8")


def test_the_grid_is_won_on_validation_alone():
    reproduce(
        **QUICK | {"sim_users": 60, "epochs": 1}, weight_decay=0, search_grid=True, seeds=1, workers=1, output_dir="out"
    )
    trials = [yaml.safe_load(file.read_text(encoding="utf-8")) for file in Path("out/grid/runs").glob("MF_*.json")]
    assert len(trials) == 5 and not any("test" in trial for trial in trials)
    best = max(trials, key=lambda trial: trial["valid"]["ndcg@5"])["identity"]["learning_rate"]
    assert yaml.safe_load(Path("out/winners.yaml").read_text())["model_settings"]["MF"] == {
        "learning_rate": float(best)
    }
