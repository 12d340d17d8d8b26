"""Yahoo!R3 (Marlin and Zemel, 2009), from the user's own licensed copy."""

import io
from collections.abc import Mapping

import numpy as np
import pandas as pd

from recbole_lcdr.data.archives import Publisher
from recbole_lcdr.data.tables import Tables, numbered_rows

_PREFIX = "ydata-ymusic-rating-study-v1_0-"
_LAYOUTS = {f"{_PREFIX}train.txt": f"{_PREFIX}test.txt", "train.txt": "test.txt", "user.txt": "random.txt"}
_SURVEYS = (f"{_PREFIX}survey-answers.txt", "survey-answers.txt")


def parse(files: Mapping[str, bytes]) -> Tables:
    log_name = next((name for name in _LAYOUTS if name in files), f"{_PREFIX}train.txt")
    log, randomized = _ratings(files, log_name), _ratings(files, _LAYOUTS[log_name])
    # The study's users are those who rated random songs; they alone answered the survey.
    log = log[np.isin(log[:, 0], randomized[:, 0])]
    tables = Tables(numbered_rows(*log.T), numbered_rows(*randomized.T), threshold=4)
    if survey := next((name for name in _SURVEYS if name in files), None):
        answers = _numbers(files[survey], survey, width=7)
        first_id = 0 if log_name == "user.txt" else 1
        if randomized[:, 0].max() >= first_id + len(answers):
            raise ValueError(f"{survey} must have a line for every user with randomised ratings")
        ids = pd.RangeIndex(first_id, first_id + len(answers)).astype(str)
        tables.users = pd.DataFrame(answers.astype(str), ids, [f"question_{number}" for number in range(1, 8)])
    return tables


def _ratings(files: Mapping[str, bytes], name: str) -> np.ndarray:
    rows = _numbers(files[name], name, width=3)
    if not np.isin(rows[:, 2], range(1, 6)).all():
        raise ValueError(f"the ratings in {name} must run from 1 to 5")
    return rows


def _numbers(content: bytes, name: str, width: int) -> np.ndarray:
    numbers = pd.read_csv(io.BytesIO(content.replace(b",", b"\t")), sep=r"\s+", header=None, dtype=np.int64).to_numpy()
    if numbers.shape[1] != width:
        raise ValueError(f"{name} must have {width} columns")
    return numbers


YAHOO_R3 = Publisher(
    name="yahoo_r3",
    archive="yahoo_r3.tgz",
    keywords=("yahoo", "ydata", "r3", "dataset.tgz"),
    key_files=tuple(_LAYOUTS),
    other_files=(*_LAYOUTS.values(), *_SURVEYS),
    parse=parse,
)
