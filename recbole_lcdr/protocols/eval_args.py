"""RecBole's ``eval_args``: what its modes rank, given the three parts of its split or of the user's own files."""

from dataclasses import replace

import numpy as np

from recbole_lcdr.data.rows import Rows, contains, distinct
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.protocols.split import Candidates, Kind, Protocol, Split
from recbole_lcdr.settings.protocol import Modes, ProtocolSettings

MAX_DRAWS = 200_000_000
_REDRAWS = 20


def protocol_of(modes: Modes, settings: ProtocolSettings, is_presplit: bool) -> Protocol:
    """The user's own files in mode ``labeled`` are judged as they are without ``eval_args``."""
    kind: Kind = "presplit" if is_presplit and modes.test == "labeled" else "recbole"
    return Protocol(kind, _candidates(modes.test), _candidates(modes.valid), settings.repeatable)


def under_modes(divided: Split, modes: Modes, settings: ProtocolSettings) -> Split:
    """``divided``, whose parts hold logged rows alone, ranked as ``modes`` says."""
    protocol = protocol_of(modes, settings, is_presplit=divided.protocol.kind == "presplit")
    everything = divided.train + divided.valid + divided.test
    counts = np.bincount(everything.items, minlength=len(divided.catalog.item_ids) + 1)
    rng = np.random.default_rng(settings.split_seed)

    def with_drawn_dislikes(rows: Rows, mode: str, known: Rows) -> Rows:
        if _candidates(mode) != "sampled" or not rows:
            return rows
        users = rows.users[rows.labels > 0]
        per_like = int(mode[3:])
        if len(users) * per_like > MAX_DRAWS:
            raise ConfigError(f"mode {mode} would draw over {MAX_DRAWS:,} items. Draw fewer, or use mode full.")
        weights = counts if mode.startswith("pop") else np.r_[0, np.ones(len(counts) - 1)]
        pairs = _unseen_pairs(np.repeat(users, per_like), weights, rows if settings.repeatable else known, rng)
        return rows + Rows.of_pairs(pairs, rating=divided.catalog.threshold - 1, label=0)

    valid = with_drawn_dislikes(divided.valid, modes.valid, known=divided.train + divided.valid)
    test = with_drawn_dislikes(divided.test, modes.test, known=everything)
    return replace(divided, protocol=protocol, valid=valid, test=test)


def _candidates(mode: str) -> Candidates:
    if mode == "labeled":
        return "shown"
    return "catalogue" if mode == "full" else "sampled"


def _unseen_pairs(users: np.ndarray, weights: np.ndarray, known: Rows, rng: np.random.Generator) -> np.ndarray:
    """An item for each entry of ``users``, drawn by weight among those that the user lacks. Repeats count once."""
    known_pairs, chances = np.sort(known.pairs()), weights / weights.sum()
    found = []
    for _ in range(_REDRAWS):  # Bounded, because a user may have seen everything.
        pairs = np.sort(users << 32 | rng.choice(len(chances), len(users), p=chances))
        is_known = contains(known_pairs, pairs)
        found.append(pairs[~is_known])
        users = pairs[is_known] >> 32
    return distinct(np.concatenate(found))
