"""What a study's files hold."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLE, SMALL

from recbole_lcdr import MF, compare, convert
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.reports.page import Page
from recbole_lcdr.reports.tables import Cell, Column, ReportTable

QUICK = SMALL | {"epochs": 2, "seeds": 2, "workers": 1, "output_dir": "out"}
AWKWARD = r"[a|b_\input{x}<i>$%&#~^"


class Informed(MF):
    information = "randomized"


def text(name):
    return Path("out", name).read_text(encoding="utf-8")


def test_data_sets_and_splits_share_one_table():
    convert("my_shop", interactions=EXAMPLE / "ratings.csv", randomized=EXAMPLE / "randomized.csv")
    study = QUICK | {"models": ["Popularity", Informed], "baseline": "best", "metrics": "NDCG,RMSE"}
    alone = compare(**study, split_seed=1).runs
    report = compare(**study, dataset="synthetic,my_shop", split_seed="1,2")
    runs = pd.read_csv("out/runs.csv")
    assert len(runs.drop_duplicates(["dataset", "split_seed", "model", "seed"])) == len(runs) == 24
    assert list(report.runs["train_seconds"][:6]) == list(alone["train_seconds"]), "the first split ran again"
    popularity = runs[runs["model"] == "Popularity"].groupby(["dataset", "split_seed"])["test_ndcg@5"]
    assert (popularity.nunique() == 1).all() and popularity.first().nunique() == 4
    assert runs["like_rate"].between(runs["like_rate_low"], runs["like_rate_high"]).all()

    table = pd.read_csv("out/table.csv").set_index("Method")
    on_shop = runs[(runs["model"] == "MF") & (runs["dataset"] == "my_shop")]
    assert table.loc["MF", "my_shop NDCG@5"].startswith(f"{on_shop['test_ndcg@5'].mean():.4f} ±")
    assert table.loc["Popularity", "synthetic RMSE"] == "–" != table.loc["MF", "synthetic RMSE"]
    assert table.loc["Informed", "Learns from"] != table.loc["MF", "Learns from"]
    gap = runs[runs["dataset"] == "my_shop"].groupby("model")["test_unseen_ndcg@5"].mean()
    assert report.verdicts["MF on my_shop"].difference == pytest.approx(gap["MF"] - gap.drop("MF").max())
    assert r"\multicolumn{2}{c}{my\_shop}" in text("table.tex") and "biased" not in text("table.tex")
    assert Path("out/figures/intervals-on-my_shop.pdf").is_file() and not Path("out/figures/intervals.pdf").exists()


def test_every_table_says_what_it_rests_on_and_none_goes_stale():
    biased = QUICK | {"sim_random_items": 0, "model_settings": {"MF": {"learning_rate": 0.0123}}}
    report = compare(**biased, models="MF", baseline="Popularity")
    assert "figures are biased" in report.markdown().splitlines()[2]
    assert {label: verdict.baseline for label, verdict in report.verdicts.items()} == {"MF": "Popularity"}
    for name in ("table.md", "table.tex", "table.csv", "verdicts.csv", "runs.csv", "report.html"):
        assert all(fact in text(name) for fact in ("synthetic", "1231", "rate=0.0123", "biased")), name
    compare(**biased, models="MF")
    assert not Path("out/verdicts.csv").exists() and not Path("out/figures/intervals.png").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"split_seed": "1,1"}, "twice"), ({"split_seed": "1,x"}, "split_seed"), ({"baseline": "LCRD"}, "LCDR")],
)
def test_a_faulty_study_is_refused_before_any_work(settings, message):
    with pytest.raises(ConfigError, match=message):
        compare(**QUICK, **settings)
    assert not Path("out").exists()


def awkward_page():
    columns = [Column.of("Method", [AWKWARD, "λ"]), Column("NDCG", [Cell("0.6", 1, "*"), Cell("0.5", 2, "†")], AWKWARD)]
    table = ReportTable("t", "50% off", columns, groups=[AWKWARD, "b"], legend="* wins, † loses.", dataset=AWKWARD)
    return Page(AWKWARD, tables=[table], settings=[AWKWARD])


def test_names_stay_text_and_latex_has_a_papers_emphasis():
    page = awkward_page()
    assert r"a\|b\_\\input{x}\<i\>" in page.markdown() and "<i>" not in page.html()
    for part in (r"\_\textbackslash{}input\{x\}", r"\caption{50\% off", r"\label{tab:t-a-b-input-x-i-}"):
        assert part in page.latex()
    assert r"\textbf{0.6}$^{*}$" in page.latex() and r"\underline{0.5}$^{\dagger}$" in page.latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_without_packages():
    Path("paper.tex").write_text(
        r"\documentclass{article}\begin{document}" + awkward_page().latex() + r"\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"], check=True, timeout=120)
    assert Path("paper.pdf").stat().st_size
