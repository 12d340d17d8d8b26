"""Recommendations from a saved model, for known and new users."""

import csv
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from recbole_lcdr.data.features import FeatureEncoder
from recbole_lcdr.data.inputs import Known, Scale, as_ids, read_features, read_history
from recbole_lcdr.errors import DataError, SavedModelError
from recbole_lcdr.nn.autoencoders import ExposureModel, ExposureSpec
from recbole_lcdr.nn.sparse import Bags, look_up, pair_products
from recbole_lcdr.serving.fold_in import FoldIn, History
from recbole_lcdr.serving.store import damaged, read_model, write_model
from recbole_lcdr.serving.top_k import top_unseen
from recbole_lcdr.settings.convert import FileOptions
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.spreadsheet import csv_bytes

SOURCES = ["trained", "history", "features", "popular"]
COLUMNS = ["user_id", "rank", "item_id", "score", "source"]
_LINES_PER_CHUNK = 2**18
logger = logging.getLogger(__name__)


@dataclass
class _Audience:
    """The users of one request."""

    ids: pd.Index
    vectors: Tensor
    sources: np.ndarray
    seen: Bags


class Recommender:
    """A trained model that needs neither RecBole nor its training data. Get one from ``load`` or ``train``.

    ``history`` is a log and ``users`` a table of user features, each a file or a DataFrame as for ``convert``, whose
    column options (``user_column`` and so on) the methods also take. A user whom the model was trained on keeps the
    trained vector; their ``history`` only adds to what they have seen.
    """

    def __init__(self, facts: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        self._facts, self._tensors = facts, tensors
        self.name: str = facts["model"]
        self.user_ids, self.item_ids = pd.Index(facts["user_ids"], dtype=str), pd.Index(facts["item_ids"], dtype=str)
        self._users, self._items = tensors["users"], tensors["items"]
        if (len(self._users), len(self._items)) != (len(self.user_ids), len(self.item_ids)):
            raise ValueError("its ids do not match its vectors")
        self._seen = Bags(tensors["seen.offsets"], tensors["seen.items"].long(), len(self.item_ids))
        self._encoder = FeatureEncoder.from_json(facts["user_features"])
        exposure_models = [ExposureModel(ExposureSpec(**spec)) for spec in facts["exposure_models"]]
        for number, model in enumerate(exposure_models):
            model.load_state_dict(_under(f"exposure_models.{number}.", tensors))
        self._fold_in = FoldIn(exposure_models, {"items": self._items} | _under("fold_in.", tensors))

    def recommend(
        self, user_ids: Any = None, k: int = 10, history: Any = None, users: Any = None, **columns: Any
    ) -> pd.DataFrame:
        """Each user's top ``k`` unseen items: ``user_id, rank, item_id, score, source``.

        Args:
            user_ids: Default: everyone in ``history`` and ``users``, or without those, every trained user.
        """
        chunks = list(self.stream(user_ids, k, history, users, **columns))
        return pd.concat(chunks, ignore_index=True).astype({"user_id": str, "item_id": str, "source": str})

    def stream(
        self, user_ids: Any = None, k: int = 10, history: Any = None, users: Any = None, **columns: Any
    ) -> Iterator[pd.DataFrame]:
        """``recommend`` in chunks of bounded size, with the text columns as categories."""
        options = _options(k=k, history=history, users=users, **columns)
        audience = self._audience(None if user_ids is None else as_ids(user_ids).unique(), options)
        blocks: list[tuple[int, Tensor, Tensor]] = []
        for block in top_unseen(audience.vectors, self._items, audience.seen, options["k"]):
            if sum(scores.numel() for _, scores, _ in blocks) >= _LINES_PER_CHUNK:
                yield self._lines(audience, blocks)
                blocks = []
            blocks.append(block)
        yield self._lines(audience, blocks) if blocks else pd.DataFrame(columns=COLUMNS)

    def score(self, user_ids: Any, item_ids: Any, history: Any = None, users: Any = None, **columns: Any) -> np.ndarray:
        """The score of each (user, item) pair. Scores order one user's items; they are not probabilities."""
        user_ids, item_ids = as_ids(user_ids), as_ids(item_ids)
        if len(user_ids) != len(item_ids):
            raise DataError(f"score needs as many users as items, not {len(user_ids)} and {len(item_ids)}.")
        items = torch.from_numpy(self.item_ids.get_indexer(item_ids))
        if len(unknown := item_ids[items.numpy() < 0]):
            raise DataError(
                f"{len(unknown):,} items are not in the model (first: {unknown[0]!r}). Retrain to add items."
            )
        audience = self._audience(user_ids.unique(), _options(history=history, users=users, **columns))
        scores = pair_products(
            audience.vectors, self._items, torch.from_numpy(audience.ids.get_indexer(user_ids)), items
        )
        if "seen.score_offsets" in self._tensors:
            wanted = torch.from_numpy(self.user_ids.get_indexer(user_ids)) * len(self._items) + items
            positions, is_seen = look_up(self._seen.rows() * len(self._items) + self._seen.columns, wanted)
            scores += self._tensors["seen.score_offsets"][positions] * is_seen
        return scores.numpy()

    def user_vectors(self) -> pd.DataFrame:
        """A row for each trained user. Its product with a row of ``item_vectors`` is the score of an unseen pair."""
        return pd.DataFrame(self._users.numpy(), self.user_ids.rename("user_id"), copy=True)

    def item_vectors(self) -> pd.DataFrame:
        return pd.DataFrame(self._items.numpy(), self.item_ids.rename("item_id"), copy=True)

    def save(self, folder: str | os.PathLike) -> None:
        facts = {key: value for key, value in self._facts.items() if key not in ("format", "weights", "sha256")}
        write_model(Path(folder), facts, self._tensors)

    def _audience(self, ids: pd.Index | None, options: dict[str, Any]) -> _Audience:
        files, known = FileOptions.checked(options), Known(self.user_ids, self.item_ids, self._facts["columns"])
        log, people, scale = options["history"], options["users"], Scale(self._facts["positive_threshold"])
        rows = None if log is None else read_history(log, files, known, scale)
        table = None if people is None else read_features(people, "user", self._encoder.features, files, known)
        if ids is None:
            if rows is None and table is None:
                return _Audience(self.user_ids, self._users, np.zeros(len(self.user_ids), int), self._seen)
            given = [*([] if rows is None else rows["user_id"].unique()), *([] if table is None else table.index)]
            ids = pd.Index(given, dtype=str).unique()
        trained = torch.from_numpy(self.user_ids.get_indexer(ids))
        is_new, sources = trained < 0, torch.full((len(ids),), SOURCES.index("popular"))
        vectors = torch.where(is_new[:, None], self._tensors["average_user"], self._users[trained])
        proxies = torch.zeros(len(ids), len(self._encoder.slot_features), dtype=torch.long)
        if table is not None:
            has_features = torch.from_numpy(ids.isin(table.index))
            proxies[has_features] = torch.from_numpy(self._encoder.encode(table.loc[ids[has_features.numpy()]]))
            if self._fold_in.uses_features and (chosen := is_new & has_features).any():
                vectors[chosen], sources[chosen] = (
                    self._fold_in.from_features(proxies[chosen]),
                    SOURCES.index("features"),
                )
        seen = self._seen.take(trained[~is_new])
        seen_users, seen_items = (~is_new).nonzero()[:, 0][seen.rows()], seen.columns
        if rows is not None:
            users, items = (
                torch.from_numpy(known.get_indexer(rows[name]))
                for known, name in ((ids, "user_id"), (self.item_ids, "item_id"))
            )
            if strangers := int((items < 0).sum()):
                logger.warning("%d history rows are ignored: their items are not in the model.", strangers)
            usable = (users >= 0) & (items >= 0)
            seen_users, seen_items = torch.cat([seen_users, users[usable]]), torch.cat([seen_items, items[usable]])
            usable &= torch.isin(users, is_new.nonzero())
            if usable.any():
                chosen, positions = users[usable].unique(return_inverse=True)
                ratings = torch.tensor(rows["rating"].to_numpy())[usable]
                labels = (ratings >= self._facts["positive_threshold"]).float()
                history = History(len(chosen), positions, items[usable], labels, ratings.float())
                vectors[chosen], sources[chosen] = (
                    self._fold_in.from_history(history, proxies[chosen]),
                    SOURCES.index("history"),
                )
        sources[~is_new] = SOURCES.index("trained")
        return _Audience(
            ids, vectors, sources.numpy(), Bags.from_pairs(seen_users, seen_items, len(ids), len(self._items))
        )

    def _lines(self, audience: _Audience, blocks: list[tuple[int, Tensor, Tensor]]) -> pd.DataFrame:
        starts, score_blocks, item_blocks = zip(*blocks, strict=True)
        first, scores, items = starts[0], torch.cat(score_blocks).numpy(), torch.cat(item_blocks).numpy()
        users, ranks = np.nonzero(is_item := scores > -np.inf)
        columns = [
            pd.Categorical.from_codes(users, audience.ids[first : first + len(scores)]),
            ranks + 1,
            pd.Categorical.from_codes(items[is_item], self.item_ids),
            scores[is_item],
            pd.Categorical.from_codes(audience.sources[first + users], SOURCES),
        ]
        return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def load(model_dir: str | os.PathLike) -> Recommender:
    """Open the model in a run's folder, or in the ``model/`` folder itself. It runs on the CPU."""
    path = Path(model_dir).expanduser()
    facts, tensors = read_model(path)
    if "users" not in tensors:
        raise SavedModelError(
            f"{facts.get('model')} is a plain RecBole model, which needs its data to score, so only its weights were "
            "saved. To recommend, train one of this project's models or a DebiasModel of your own."
        )
    try:
        with torch.random.fork_rng([]):  # Building the networks draws random numbers.
            return Recommender(facts, tensors)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise damaged(path, error) from None


def recommend(model_dir: str | os.PathLike | None = None, **arguments: Any) -> pd.DataFrame:
    """``load(model_dir).recommend(...)``, with the flags of the ``recommend`` command."""
    model, request, _ = _request({"model_dir": model_dir, **arguments} if model_dir else arguments)
    return model.recommend(**request)


def write_recommendations(stream: IO[bytes], **arguments: Any) -> None:
    model, request, defuse = _request(arguments)
    for number, chunk in enumerate(model.stream(**request)):
        stream.write(csv_bytes(chunk, header=number == 0, defuse=defuse))
    stream.flush()


def _request(arguments: dict[str, Any]) -> tuple[Recommender, dict[str, Any], bool]:
    options = dict(plan("recommend", arguments).options)
    if isinstance(options["user_ids"], str):
        # Under a locale that is not UTF-8, Python passes on the bytes that it could not decode.
        line = options["user_ids"].encode(errors="surrogateescape").decode(errors="replace")
        options["user_ids"] = next(csv.reader([line], skipinitialspace=True)) or [""]
    return load(options.pop("model_dir")), options, options.pop("spreadsheet_safe")


def _options(**arguments: Any) -> dict[str, Any]:
    return dict(plan("recommend", {"model_dir": ".", **arguments}).options)


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
