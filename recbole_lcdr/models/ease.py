"""EASE (Steck, 2019)."""

import logging
from typing import ClassVar

import numpy as np

from recbole_lcdr.bridge.training_data import TrainingData
from recbole_lcdr.models.self_tuned import SelfTuned
from recbole_lcdr.signals.base import Signal
from recbole_lcdr.signals.blocks import item_blocks
from recbole_lcdr.signals.links import PlainLinks, ease_links, likes
from recbole_lcdr.signals.log import Log

MOST_EXACT_ITEMS = 8192  # Their links take half a gigabyte.
BLOCK_SIZE, LINKS_PER_ITEM = 2048, 200
logger = logging.getLogger(__name__)


class EASE(SelfTuned):
    """Predicts each item's likes from the user's other likes, by one ridge regression per item."""

    moves: ClassVar[dict[str, float]] = {"reg_weight": 2.0}

    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        if train.item_num - 1 > MOST_EXACT_ITEMS:
            logger.warning(
                f"EASE is exact up to {MOST_EXACT_ITEMS:,} items, and there are {train.item_num - 1:,}. It is "
                f"approximated in blocks of {BLOCK_SIZE:,} related items, with {LINKS_PER_ITEM} links for each item."
            )
        return super().prepare(train, valid)

    def first_guess(self, log: Log) -> dict[str, float]:
        return {"reg_weight": 250.0}

    def fit_signal(self, log: Log, values: dict[str, float]) -> Signal:
        counts_repeats = self.data.protocol.kind == "recbole"  # As RecBole's own EASE does.
        matrix = likes(log, counts_repeats)
        size, n_links = (log.n_items, log.n_items) if log.n_items <= MOST_EXACT_ITEMS else (BLOCK_SIZE, LINKS_PER_ITEM)
        penalties = np.full(log.n_items, values["reg_weight"])
        return PlainLinks(ease_links(matrix, penalties, item_blocks(matrix, size), n_links), counts_repeats)
