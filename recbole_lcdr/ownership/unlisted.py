"""Knowing our files by their content, where no ledger lists them.

Models, checkpoints and records say inside what they are. Other files lack a ledger if release 0.1.0 wrote them, or if
they were copied without hidden files. One that could as well be a user's, such as a table, needs its run beside it.
"""

import json
import re
from glob import escape
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError, safe_open

from recbole_lcdr.ownership.ledger import checksum
from recbole_lcdr.ownership.work import CHECKPOINTS, RUN_RECORDS, TRIAL_RECORDS, Work, run_work, search_work

_CSV_TABLES = tuple(f"{name}.csv" for name in ("table", "verdicts", "ablation", "times", "proxies"))
# These repeat what table.md says.
_TABLES = (*_CSV_TABLES, "recovery.csv", "table.tex")
# How each text file of a study begins.
_STUDY_TEXTS = {
    "runs.csv": b"model,seed,",
    "table.md": b"## ",
    "table.tex": b"\\begin{table}[ht]\n\\centering\\small\n\\caption{",
    "report.html": b'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta name="viewport"',
    "winners.yaml": b"model_settings:",
    "recovery.csv": b"Proxy noise,",
    **dict.fromkeys(_CSV_TABLES, b"Method,"),
}
_STUDY_FIGURES = tuple(
    f"figures/{name}.{suffix}" for name in ("intervals", "training", "lambda", "recovery") for suffix in ("png", "pdf")
)
# This much of a model's index is enough, so that one which was cut short can be retrained over.
_INDEX_START = re.compile(rb'\{\s*"format": ?\d+,\s*"weights": ?"(weights-[0-9a-f]{16}\.safetensors)"')
_STUDY = Work("study", (*_STUDY_TEXTS, *_STUDY_FIGURES), (RUN_RECORDS, f"grid/{RUN_RECORDS}"))


def is_recognised(path: Path) -> bool:
    """Whether the file at ``path`` shows by its content that recbole-lcdr wrote it."""
    folder, name = path.parent, path.name
    if path.match(CHECKPOINTS):
        return _is_checkpoint(path)
    if path.match(RUN_RECORDS) or path.match(TRIAL_RECORDS):
        return "identity" in _json(path)
    if weights := re.fullmatch(r"weights-([0-9a-f]{16})\.safetensors", name):
        return _weights_name(folder) == name or checksum(path).startswith(weights[1])
    if any(path.match(figure) for figure in _STUDY_FIGURES):
        return _has_records(folder.parent, RUN_RECORDS) and _is_figure(path)
    if name in _STUDY_TEXTS:
        is_like_ours = _has_records(folder, *_STUDY.progress) and _begins(path, _STUDY_TEXTS[name])
        return is_like_ours and (name not in _TABLES or _decimals_in(path) <= _decimals_in(folder / "table.md"))
    match name:
        case "model.json":
            return bool(_weights_name(folder))
        case "result.json":
            return bool(_run_result(folder)) or {"best", "seeds", "test_unseen"} <= _json(path).keys()
        case "scores.csv":
            return _has_run(folder) and _begins(path, b"user_id,item_id,label,score\n")
        case "config.yaml":
            return _has_run(folder) and _is_untouched_config(path)
        case "best.yaml":
            return _has_records(folder, TRIAL_RECORDS) and _is_untouched_config(path)
        case "trials.csv":
            return _has_records(folder, TRIAL_RECORDS) and _begins(path, b"trial,")
        case "search.png" | "search.pdf":
            return _has_records(folder, TRIAL_RECORDS) and _is_figure(path)
    return name in _converted_files(folder)


def recognised_works(folder: Path) -> list[Work]:
    """The work that ``folder`` holds, as far as its files tell."""
    works = []
    if result := _run_result(folder):
        works.append(run_work(result["model"], result["audit"]["dataset"]))
    if _has_records(folder, TRIAL_RECORDS):
        works.append(search_work())
    elif _has_records(folder, *_STUDY.progress):
        works.append(_STUDY)
    if files := _converted_files(folder):
        works.append(Work("data set", tuple(map(escape, files))))
    return works


def _json(path: Path) -> dict[str, Any]:
    """The object in a JSON file; empty if there is none."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _json_with(path: Path, *keys: str) -> dict[str, Any]:
    content = _json(path)
    return content if content.keys() >= set(keys) else {}


def _weights_name(folder: Path) -> str | None:
    """The file that the model's index in ``folder`` names; None if there is no index of ours."""
    index = folder / "model.json"
    if index.is_file() and (start := _INDEX_START.match(index.read_bytes())):
        return start[1].decode()
    return _json_with(index, "format", "weights", "sha256").get("weights")


def _run_result(folder: Path) -> dict[str, Any]:
    return _json_with(folder / "result.json", "model", "test_unseen", "audit", "phases")


def _converted_files(folder: Path) -> list[str]:
    manifest = _json_with(folder / "manifest.json", "format", "files", "positive_threshold", "origin")
    return ["manifest.json", *(Path(name).name for name in manifest["files"])] if manifest else []


def _has_run(folder: Path) -> bool:
    return bool(_run_result(folder) or _weights_name(folder / "model"))


def _has_records(folder: Path, *patterns: str) -> bool:
    return any("identity" in _json(path) for pattern in patterns for path in folder.glob(pattern))


def _begins(path: Path, start: bytes) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(start)) == start


def _decimals_in(path: Path) -> set[bytes]:
    return set(re.findall(rb"\d+\.\d+", path.read_bytes())) if path.is_file() else set()


def _is_figure(path: Path) -> bool:
    return b"Matplotlib" in path.read_bytes()


def _is_checkpoint(path: Path) -> bool:
    try:
        with safe_open(path, "numpy") as file:
            return "identity" in json.loads(file.metadata()["facts"])
    except (SafetensorError, ValueError, KeyError, TypeError):
        return False


def _is_untouched_config(path: Path) -> bool:
    """Whether it holds every setting, laid out as we write them. A user's comment or layout makes it theirs."""
    try:
        text = path.read_text(encoding="utf-8")
        settings = yaml.safe_load(text)
    except (ValueError, yaml.YAMLError):
        return False
    is_complete = isinstance(settings, dict) and {"model", "split_seed", "shuffle_proxies"} <= settings.keys()
    return is_complete and text == yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
