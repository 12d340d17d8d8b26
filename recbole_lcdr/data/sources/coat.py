"""Coat (Schnabel et al., 2016)."""

import io
from collections.abc import Mapping

import numpy as np
import pandas as pd

from recbole_lcdr.data.archives import Publisher
from recbole_lcdr.data.tables import Tables, numbered_rows


def parse(files: Mapping[str, bytes]) -> Tables:
    biased, randomized = _matrix(files["train.ascii"]), _matrix(files["test.ascii"])
    if biased.shape != randomized.shape or not np.isin([biased, randomized], range(6)).all():
        raise ValueError("train.ascii and test.ascii must be matrices of one shape that hold ratings from 0 to 5")
    users, items = _features(files, "user", biased.shape[0]), _features(files, "item", biased.shape[1])
    return Tables(_rows(biased), _rows(randomized), users, items, threshold=4)


def _rows(ratings: np.ndarray) -> pd.DataFrame:
    users, items = ratings.nonzero()
    return numbered_rows(users, items, ratings[users, items])


def _matrix(content: bytes) -> np.ndarray:
    return pd.read_csv(io.BytesIO(content), sep=r"\s+", header=None, dtype=np.int64).to_numpy()


def _features(files: Mapping[str, bytes], role: str, n_rows: int) -> pd.DataFrame:
    one_hot = _matrix(files[f"{role}_features.ascii"])
    lines = files[f"{role}_features_map.txt"].decode().strip().splitlines()
    fields, values = np.array([line.strip().split(":", 1) for line in lines]).T
    if one_hot.shape != (n_rows, len(lines)):
        raise ValueError(f"{role}_features.ascii must have {n_rows} rows and a column for each line of its map")
    columns = {}
    for field in dict.fromkeys(fields.tolist()):
        block = one_hot[:, fields == field]
        columns[field] = np.where(block.any(axis=1), values[fields == field][block.argmax(axis=1)], "")
    return pd.DataFrame(columns, index=pd.RangeIndex(n_rows).astype(str))


COAT = Publisher(
    name="coat",
    archive="coat.zip",
    keywords=("coat",),
    key_files=("train.ascii",),
    other_files=(
        "test.ascii",
        *(f"{role}_features{ending}" for role in ("user", "item") for ending in (".ascii", "_map.txt")),
    ),
    parse=parse,
    url="https://www.cs.cornell.edu/~schnabts/mnar/coat.zip",
    checksum="sha256:6073d0b515ed1f6e830e4fead66dc76ad7991a7553eaa58e228b234a9d19daed",
)
