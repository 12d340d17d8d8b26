"""The lists that ``evaluate`` judges: files from any system, and saved models."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recbole_lcdr.data.inputs import Known, read_lists
from recbole_lcdr.errors import ConfigError, DataError
from recbole_lcdr.experiments.evidence import Evidence
from recbole_lcdr.serving.recommender import Recommender
from recbole_lcdr.settings.commands import command_defaults
from recbole_lcdr.settings.convert import FileOptions
from recbole_lcdr.settings.study import EvaluateOptions


@dataclass(frozen=True)
class System:
    """One source of top-k lists.

    Attributes:
        lists: ``user_id`` and ``item_id`` of each place.
        may_judge: For each row of the evidence, whether the system is not known to have learnt from it.
    """

    name: str
    description: str
    lists: pd.DataFrame
    may_judge: np.ndarray
    caveats: list[str] = field(default_factory=list)


def named_sources(lists: Any, model_dirs: Sequence[str]) -> tuple[dict[str, Any], dict[str, Path]]:
    """The files by their stems and the models by their folders' names. Names that clash become whole paths."""
    if isinstance(lists, Mapping):
        files = [(str(name), str(name), source) for name, source in lists.items()]
    else:
        files = [(*_names_of(source, number), source) for number, source in enumerate(_each(lists), start=1)]
    folders = [(folder.name, _as_typed(folder), folder) for folder in map(Path, model_dirs)]
    counts = Counter(short for short, _, _ in [*files, *folders])
    named_files, named_folders = (
        {short if counts[short] == 1 else whole: source for short, whole, source in entries}
        for entries in (files, folders)
    )
    if len(named_files | named_folders) < len(files) + len(folders):
        raise ConfigError(f"'{counts.most_common(1)[0][0]}' is given twice. Give each file and each model once.")
    return named_files, named_folders


def read_file(source: Any, evidence: Evidence, options: EvaluateOptions) -> pd.DataFrame:
    """The ``user_id``, ``rank`` and ``item_id`` of a file of lists."""
    # The options that describe the rows' file do not fit this one. Its columns may still be named alike.
    plain = FileOptions.checked(command_defaults("evaluate")).replace(encoding=options.encoding)
    names = {role: name for role, name in (("user", options.user_column), ("item", options.item_column)) if name}
    return read_lists(source, plain, Known(evidence.user_ids, evidence.item_ids, names))


def file_system(name: str, frame: pd.DataFrame, evidence: Evidence, k: int) -> System:
    """The top k of a file of lists."""
    lists = frame[frame["rank"] <= k]
    description = f"{name}: lists for {lists['user_id'].nunique():,} users, taken as made without these rows."
    return System(name, description, lists, np.ones(len(evidence.rows), bool))


def model_system(name: str, model: Recommender, folder: Path, evidence: Evidence, k: int) -> System:
    """A saved model's top k for the users of the evidence. Rows that it learnt from may not judge it."""
    rows, caveats = evidence.rows, []
    user_ids = evidence.user_ids[rows.users]
    may_judge = ~model.learnt_from(user_ids, evidence.item_ids[rows.items])
    if not model.knows_validation_rows:
        test_users = _test_users(folder)
        if test_users is None:
            caveats.append(
                f"{name} does not record its validation rows. If they are among these rows they flatter it: give its "
                "run's folder, or train it again."
            )
        elif len(test_users):
            may_judge &= user_ids.isin(test_users) | ~user_ids.isin(model.user_ids)
    if not may_judge.any():
        raise DataError(
            f"{name} learnt from all of {evidence.name}, which therefore cannot judge it. Give rows that were shown "
            "after it was trained with --randomized, or train it with --refit=false and use --dataset."
        )
    if not user_ids.isin(model.user_ids).any():
        caveats.append(f"{name} knows none of these users, so all of them get its list for unknown users.")
    lists = model.recommend_for_evaluation(user_ids[may_judge].unique(), k)
    description = f"{name}: {model.name}, saved in {folder}."
    if n_left_out := int((~may_judge).sum()):
        description += f" {n_left_out:,} rows that it may have learnt from are left out."
    return System(name, description, lists, may_judge, caveats)


def _test_users(folder: Path) -> pd.Index | None:
    """Who was tested in the run that saved a model of format 1. Any other of its users may have validated it."""
    scores = (folder.parent if folder.name == "model" else folder) / "scores.csv"
    if not scores.is_file():
        return None
    return pd.Index(pd.read_csv(scores, usecols=["user_id"], dtype=str, keep_default_na=False)["user_id"].unique())


def _as_typed(folder: Path) -> str:
    return str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)


def _each(lists: Any) -> list[Any]:
    if lists is None:
        return []
    if isinstance(lists, str) and not Path(lists).exists():
        return [part.strip() for part in lists.split(",")]
    return list(lists) if isinstance(lists, list | tuple) else [lists]


def _names_of(source: Any, number: int) -> tuple[str, str]:
    if isinstance(source, pd.DataFrame):
        return f"lists{number}", f"lists{number}"
    return Path(source).stem, str(source)
