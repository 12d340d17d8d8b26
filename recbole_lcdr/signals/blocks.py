"""Overlapping blocks of related items, each small enough for a dense solve."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.signals.base import scaled
from recbole_lcdr.signals.spectrum import leading_directions, unit_rows

_MAP_WIDTH = 64
_LEAST_SHARE = 0.2  # No cut leaves less than this on one side.


class Block(NamedTuple):
    """Some items. The first ``n_core`` belong to this block alone; the rest are their closest neighbours."""

    items: np.ndarray
    n_core: int


def item_blocks(matrix: csr_array, size: int) -> list[Block]:
    """Blocks of at most ``size`` items whose cores cover the columns of the [users, items] ``matrix`` once."""
    n_items = matrix.shape[1]
    if n_items <= size:
        return [Block(np.arange(n_items), n_items)]
    by_item = scaled(matrix, rows=(matrix.sum(axis=1) + 1) ** -0.5).T.tocsr()
    damping = (by_item.sum(axis=1) + 1) ** -0.25
    # One more pass through the graph lets the strong directions outweigh the weak.
    places = unit_rows(by_item @ (by_item.T @ leading_directions(matrix, _MAP_WIDTH)))
    blocks = []
    for core in _bisected(places, size // 2):
        closeness = by_item @ (damping[core] @ by_item[core])
        closeness[core] = -1
        neighbours = np.argpartition(-closeness, size - len(core))[: size - len(core)]
        blocks.append(Block(np.r_[core, neighbours], len(core)))
    return blocks


def _bisected(places: np.ndarray, size: int) -> list[np.ndarray]:
    """Groups of at most ``size`` rows, made by cutting larger ones across their longest axis."""
    waiting, groups = [np.arange(len(places))], []
    while waiting:
        group = waiting.pop()
        if len(group) <= size:
            groups.append(group)
            continue
        centred = places[group] - places[group].mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        least = int(np.ceil(_LEAST_SHARE * len(group)))
        waiting += np.split(group[np.argsort(along)], [np.clip((along < 0).sum(), least, len(group) - least)])
    return groups
