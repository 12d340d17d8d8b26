"""Models that release 0.1.0 saved, read as the current format. They give the lists that they always gave."""

from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.sparse import csr_array, identity

from recbole_lcdr.data.features import FeatureEncoder
from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.scoring import ItemProfiles, UserProfiles
from recbole_lcdr.serving.arrays import Arrays, under
from recbole_lcdr.serving.facts import Facts
from recbole_lcdr.serving.fold_in import Describer, Exposure, FoldIn, LabelModel, Stage
from recbole_lcdr.serving.saved import SavedModel
from recbole_lcdr.serving.seen import Mark


class _ExposureSpec(BaseModel):
    liked_only: bool
    learn_prior_mean: bool


class _Index(BaseModel):
    model: str
    positive_threshold: float
    columns: dict[str, str]
    user_features: FeatureEncoder
    user_ids: list[str]
    item_ids: list[str]
    exposure_models: list[_ExposureSpec] = []


def upgraded(content: Any, arrays: Arrays) -> tuple[Facts, Arrays]:
    """The facts and arrays of the current format, from the content of a ``model.json`` and its weights."""
    index = _Index.model_validate(content)
    facts = Facts(
        **{name: value for name, value in index if name != "exposure_models"},
        scorer="fold_in" if "users" in arrays else None,
        uses_user_features="fold_in.from_features" in arrays,
        item_features=None,
        rating_range=None,
    )
    if facts.scorer is None:
        return facts, arrays
    n_users, n_items = len(arrays["users"]), len(arrays["items"])

    def on_seen_pairs(values: np.ndarray) -> csr_array:
        offsets = np.pad(arrays["seen.offsets"], (0, 1), mode="edge")  # An empty row for the unknown user.
        return csr_array((values, arrays["seen.items"], offsets), (n_users + 1, n_items))

    users = UserProfiles(np.vstack([arrays["users"], arrays["average_user"]]))
    items = ItemProfiles(arrays["items"])
    if "seen.score_offsets" in arrays:
        # LCDRPlus added a number to each logged pair's score. Here each user is a source that links to those.
        users = UserProfiles(users.vectors, csr_array(identity(n_users + 1, np.float32)))
        items = ItemProfiles(items.vectors, on_seen_pairs(arrays["seen.score_offsets"]))
    seen = on_seen_pairs(np.full(len(arrays["seen.items"]), Mark.SEEN | Mark.LEARNT, np.uint8))
    no_item_codes = np.zeros((n_items, 0), np.int32)
    return facts, SavedModel(facts, users, _fold_in(index, arrays, items), seen, no_item_codes).arrays()


def _fold_in(index: _Index, arrays: Arrays, items: ItemProfiles) -> FoldIn:
    own = under("fold_in", arrays)
    exposures = [
        Exposure.of(under(f"exposure_models.{number}", arrays), spec.liked_only, spec.learn_prior_mean)
        for number, spec in enumerate(index.exposure_models)
    ]
    proxies = PrincipalFeatures(own["proxy_directions"], own["proxy_mean"]) if "from_features" in own else None
    describer = Describer(exposures, own["item_features"], own["item_features"][:, :0], proxies)
    labels = LabelModel(own.get("items", items.vectors), own["target"], float(own["background"][0]))
    stage = Stage(1, own["from_history"], own["free"], float(own["noise"]))
    return FoldIn(items, describer, labels, [stage], own.get("from_features", arrays["average_user"][None]))
