"""Makes ``stored/``. Run it in an empty folder, with a checkout of release 0.1.0 (3290853) first on PYTHONPATH.

The files stand for what users have on their disks, so they are never made again with later code.
"""

import contextlib
import json
import shutil
from pathlib import Path

import pandas as pd

import recbole_lcdr
from recbole_lcdr import compare, convert, load, train, tune
from recbole_lcdr.settings.catalog import builtin_names, find_model
from recbole_lcdr.settings.resolve import resolve
from recbole_lcdr.training.checkpoint import Checkpoints

EXAMPLE = Path(recbole_lcdr.__file__).parents[1] / "dataset/example"
SMALL = {"embedding_size": 4, "epochs": 3, "show_progress": False}
PHASE_ONE = {"latent_size": 4, "hidden_size": 8, "vae_epochs": 10}

shutil.copytree(EXAMPLE, "files")
sources = {"interactions": "ratings", "randomized": "randomized", "users": "customers", "items": "products"}
convert("shop", **{role: f"files/{name}.csv" for role, name in sources.items()})
convert("log", interactions=pd.read_csv("files/ratings.csv").head(1500))

for name in ("LCDR", "LCDRPlus"):
    train(dataset="shop", model=name, output_dir=name, **SMALL, **PHASE_ONE)
    model = load(name)
    known = model.recommend(model.user_ids[::20], k=5)
    newcomers = {"history": "files/new_ratings.csv", "users": "files/new_customers.csv"}
    new = model.recommend(["c401", "c402", "c999"], k=5, **newcomers)
    pd.concat([known, new]).to_csv(f"{name}-lists.csv", index=False)
train(dataset="shop", model="MF", output_dir="MF", **SMALL)

figures = {}
for name in {*builtin_names(), "BPR", "EASE", "ItemKNN", "LightGCN", "MultiVAE", "NeuMF"} - {"LCDRPlus"}:
    briefly = {key: 3 for key in ("epochs", "vae_epochs") if key in find_model(name).defaults}
    figures[name] = train(dataset="shop", model=name, **briefly).test["ndcg@5"]
Path("figures.json").write_text(json.dumps(figures, indent=1))
shutil.rmtree("saved")

with Path("defaults.jsonl").open("w") as lines:
    for dataset in ("shop", "coat", "yahoo_r3", "kuairand"):
        for name in sorted({*figures, "LCDRPlus"}):
            settings = resolve({"model": name, "dataset": dataset})
            own = {key: settings[key] for key in find_model(name).defaults}
            print(json.dumps({"model": name, "dataset": dataset, **own}), file=lines)

compare(dataset="shop", models=["IPS"], seeds=2, workers=1, output_dir="study", **SMALL)
compare(dataset="log", models=["MF"], seeds=1, workers=1, output_dir="log-study", **SMALL)
compare(dataset="shop", models=["LCDR", "LCDRPlus"], seeds=1, workers=1, output_dir="plus-study")
Path("space.yaml").write_text("learning_rate: [0.03, 0.001]\n")
search = {"params_file": "space.yaml", "scheduler": "fifo", "seeds": 1, "workers": 1}
tune(dataset="shop", model="MF", output_dir="search", **search, **SMALL)


def save_then_stop(self, phase, tensors, facts, save=Checkpoints.save):
    save(self, phase, tensors, facts)
    raise KeyboardInterrupt


Checkpoints.save = save_then_stop
with contextlib.suppress(KeyboardInterrupt):
    train(dataset="shop", model="MF", output_dir="killed", **SMALL)

# What is large and says nothing new is left out, and paths become relative.
shutil.rmtree("files")
shutil.rmtree("log-study/figures")
for path in Path("plus-study").iterdir():
    if path.name != "runs":
        shutil.rmtree(path) if path.is_dir() else path.unlink()
for pattern in ("*/figures/*.png", "*/search.png", "log-study/report.html", "LCDR*/scores.csv", "dataset/.*.lock"):
    for path in Path().glob(pattern):
        path.unlink()
for path in [*Path().rglob("*.yaml"), *Path().rglob("manifest.json")]:
    path.write_text(path.read_text().replace(f"{Path.cwd()}/", ""))
