"""The ``recommend`` and ``similar`` commands, as functions and as writers of CSV."""

import csv
import os
from collections.abc import Iterable, Mapping
from typing import IO, Any, Literal, NamedTuple, Unpack

import pandas as pd

from recbole_lcdr.arguments import ServingArguments
from recbole_lcdr.serving.ids import GivenIds
from recbole_lcdr.serving.recommender import Recommender, Table, load
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.spreadsheet import csv_bytes


def recommend(
    model_dir: str | os.PathLike[str] | None = None,
    *,
    user_ids: GivenIds | None = None,
    k: int | None = None,
    history: Table | None = None,
    users: Table | None = None,
    item_ids: GivenIds | None = None,
    candidates: Table | None = None,
    exclude_seen: bool | Literal["liked"] | None = None,
    items: Table | None = None,
    **arguments: Unpack[ServingArguments],
) -> pd.DataFrame:
    """Load a model and give each user's best items. For many requests, ``load`` it once instead.

    Args:
        model_dir: A run's folder, or the ``model/`` folder in it.
        user_ids: Ids, as a list or separated by commas. By default, the users of the tables, or else everyone.
        k: The length of a list; 10 by default.
        history: Log rows that the model was not trained on, of new users or of trained ones.
        users: Features of new users.
        item_ids: Recommend only these items.
        candidates: The same as a table of ``item_id``, with ``user_id`` if each user has their own.
        exclude_seen: Hide every item that the user has been shown (the default); only those ``"liked"``; or none.
        items: Features of items that the model was not trained on.
        **arguments: The command's other flags, such as ``user_column`` and ``config_files``.

    Returns:
        The table that ``Recommender.recommend`` describes.
    """
    tables = {"history": history, "users": users, "candidates": candidates, "items": items}
    named = {"model_dir": model_dir, "user_ids": user_ids, "k": k, "item_ids": item_ids, "exclude_seen": exclude_seen}
    call = _prepared("recommend", named | tables | arguments)
    return call.model.recommend(**call.arguments)


def similar(
    model_dir: str | os.PathLike[str] | None = None,
    *,
    item_ids: GivenIds | None = None,
    k: int | None = None,
    items: Table | None = None,
    **arguments: Unpack[ServingArguments],
) -> pd.DataFrame:
    """Load a model and give the items most like some items.

    Args:
        model_dir: A run's folder, or the ``model/`` folder in it.
        item_ids: Ids, as a list or separated by commas. By default, every item.
        k: The length of a list; 10 by default.
        items: Features of items that the model was not trained on.
        **arguments: The command's other flags, such as ``item_column`` and ``config_files``.

    Returns:
        The table that ``Recommender.similar`` describes.
    """
    call = _prepared("similar", {"model_dir": model_dir, "item_ids": item_ids, "k": k, "items": items} | arguments)
    return call.model.similar(**call.arguments)


def write_recommendations(stream: IO[bytes], **flags: Any) -> None:
    """The ``recommend`` command: its lists as CSV, in bounded memory."""
    call = _prepared("recommend", flags)
    _write(stream, call.model.stream(**call.arguments), call.spreadsheet_safe)


def write_similar(stream: IO[bytes], **flags: Any) -> None:
    """The ``similar`` command: its lists as CSV."""
    call = _prepared("similar", flags)
    _write(stream, [call.model.similar(**call.arguments)], call.spreadsheet_safe)


class _Call(NamedTuple):
    model: Recommender
    arguments: dict[str, Any]  # For the model's method.
    spreadsheet_safe: bool


def _prepared(command: str, flags: Mapping[str, Any]) -> _Call:
    # What is left unset may come from a config file.
    options = plan(command, {key: value for key, value in flags.items() if value is not None}).options
    arguments = {key: value for key, value in options if key not in ("model_dir", "spreadsheet_safe")}
    for key in ("user_ids", "item_ids"):
        if isinstance(arguments.get(key), str):
            arguments[key] = _split_ids(arguments[key])
    return _Call(load(options.model_dir), arguments, options.spreadsheet_safe)


def _split_ids(flag: str) -> list[str]:
    # Under a locale that is not UTF-8, Python passes on the bytes that it could not decode.
    line = flag.encode(errors="surrogateescape").decode(errors="replace")
    return next(csv.reader([line], skipinitialspace=True)) or [""]


def _write(stream: IO[bytes], chunks: Iterable[pd.DataFrame], spreadsheet_safe: bool) -> None:
    for number, chunk in enumerate(chunks):
        stream.write(csv_bytes(chunk, header=number == 0, defuse=spreadsheet_safe))
    stream.flush()
