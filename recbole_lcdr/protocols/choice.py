"""The one place that decides which protocol a data set gets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from recbole_lcdr.data.features import Features
from recbole_lcdr.data.rows import Catalog
from recbole_lcdr.data.scales import choose_threshold
from recbole_lcdr.data.store import load_tables
from recbole_lcdr.data.tables import Tables
from recbole_lcdr.errors import DataError
from recbole_lcdr.protocols.eval_args import under_modes
from recbole_lcdr.protocols.hold_out import on_latest_rows
from recbole_lcdr.protocols.paper import on_randomized_rows
from recbole_lcdr.protocols.split import Candidates, Protocol, Split
from recbole_lcdr.settings.sections import SourceSettings


def load_split(settings: SourceSettings) -> Split:
    """The data set that the settings name, converted first if need be. The split is made anew on every load."""
    split = split_tables(load_tables(settings, extra_columns=list(settings.protocol.val_interval or {})), settings)
    pa.default_memory_pool().release_unused()
    return split


def split_tables(tables: Tables, settings: SourceSettings) -> Split:
    """Filter and split the tables: by ``eval_args`` if it is given, else in the best way that the data allows."""
    protocol, eval_args = settings.protocol, settings.protocol.eval_args
    threshold = _threshold(tables, settings)
    # As in RecBole, files that are already split are not filtered.
    if tables.presplit is None and (eval_args or protocol.has_filters):
        from recbole_lcdr.protocols import recbole_rules  # It imports torch, which most callers can do without.

        tables = recbole_rules.filtered(tables, settings)
    split = _whole(tables, _catalog(tables, threshold, settings), settings.data.dataset)
    if tables.presplit is not None:
        split = _on_own_files(split, tables.presplit, protocol.repeatable)
    elif eval_args:
        train, valid, test = recbole_rules.divided(split.train, settings)
        split = replace(split, train=train, valid=valid, test=test, held_out=valid + test)
    elif tables.randomized is not None:
        split = on_randomized_rows(split, protocol)
    else:
        split = on_latest_rows(split, protocol)
    if eval_args:
        split = under_modes(split, eval_args.mode, protocol)
    if settings.data.TIME_FIELD in settings.data.unused("inter"):
        parts = {name: getattr(split, name) for name in ("train", "valid", "test", "held_out")}
        split = replace(split, **{name: replace(rows, times=None) for name, rows in parts.items()})
    _check_can_be_judged(split)
    return split


def _threshold(tables: Tables, settings: SourceSettings) -> float:
    given, eval_args = settings.data.positive_threshold, settings.protocol.eval_args
    is_unrated = settings.data.RATING_FIELD in settings.data.unused("inter") and tables.randomized is None
    if given is None and (not eval_args.uses_labels if eval_args else is_unrated):
        frames = [tables.log, *(tables.presplit or ())]
        return float(min(frame["rating"].min() for frame in frames))  # RecBole takes every row for a like.
    return choose_threshold(tables.log["rating"], tables.threshold if given is None else given)


def _catalog(tables: Tables, threshold: float, settings: SourceSettings) -> Catalog:
    user_ids, item_ids = _ids("user", tables.users, tables, settings), _ids("item", tables.items, tables, settings)
    user_features = Features.of(_without(tables.users, settings.data.unused("user")), user_ids)
    item_features = Features.of(_without(tables.items, settings.data.unused("item")), item_ids)
    return Catalog(user_ids, item_ids, user_features, item_features, threshold, tables.columns)


def _without(features: pd.DataFrame | None, names: list[str]) -> pd.DataFrame | None:
    return None if features is None else features.drop(columns=names, errors="ignore")


def _ids(role: str, features: pd.DataFrame | None, tables: Tables, settings: SourceSettings) -> pd.Index:
    columns = [frame[f"{role}_id"] for frame in (tables.log, *(tables.presplit or ()))]
    first, *others = [column.cat.categories[pd.unique(column.cat.codes.to_numpy())] for column in columns]
    if settings.protocol.eval_args is None:
        # Sorted, so that row numbers, and with them results, do not depend on the order of a file's rows.
        return first.append(others).unique().sort_values()
    # RecBole numbers ids as they appear, those of a feature file included, and breaks ties by number.
    if features is not None and settings.data.asks_for(role):
        others.append(features.index)
    return first.append(others).unique()


def _whole(tables: Tables, catalog: Catalog, name: str) -> Split:
    """The split that trains on the whole log and evaluates nothing. Every protocol starts from it."""
    log = catalog.numbered(tables.log)
    randomized = log[:0] if tables.randomized is None else catalog.numbered(tables.randomized)
    is_known = (randomized.users > 0) & (randomized.items > 0)
    return Split(
        name,
        catalog,
        Protocol("none", "shown", "shown"),
        train=log,
        valid=log[:0],
        test=log[:0],
        held_out=log[:0],
        n_strangers=int((~is_known).sum()),
        confounder=None if tables.confounder is None else tables.confounder.reindex(catalog.user_ids).to_numpy(),
        unused_randomized=randomized[is_known],
    )


def _on_own_files(whole: Split, files: tuple[pd.DataFrame, pd.DataFrame], repeatable: bool) -> Split:
    valid, test = map(whole.catalog.numbered, files)
    has_dislikes = not all(rows.labels.all() for rows in (whole.train, valid, test))
    candidates: Candidates = "shown" if has_dislikes else "catalogue"
    return replace(whole, protocol=Protocol("presplit", candidates, candidates, repeatable), valid=valid, test=test)


def _check_can_be_judged(split: Split) -> None:
    is_randomized = split.protocol.kind == "randomized"
    for role, rows in (("validation", split.valid), ("test", split.test)):
        if not rows and not is_randomized:
            continue
        if not rows.labels.any() or (rows.labels.all() and is_randomized):
            lacking = "a dislike" if rows.labels.any() else "a positive"
            raise DataError(
                f"none of the {len(np.unique(rows.users))} {role} users has {lacking} (a like is a rating of "
                f"{split.catalog.threshold:g} or more), so rankings cannot be judged. Add rows or change "
                "positive_threshold."
            )
