"""What methods do with user features."""

import torch

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.training_data import TrainingData
from recbole_lcdr.errors import DataError
from recbole_lcdr.nn.terms import FeatureTerm


def require_proxies(config: Config, data: TrainingData) -> None:
    """Refuse data that has no user features."""
    if not data.catalog.user_features.names:
        raise DataError(
            f"{config.model} needs user features, and '{data.name}' has none. Convert it with --users=FILE, name "
            "the features of its .user file in load_col, or choose a model that can do without, such as LCDR."
        )


def feature_term(config: Config, data: TrainingData) -> FeatureTerm:
    """The part of a score that comes from the user's features, for a model that has a ``feature_size``."""
    features = data.catalog.user_features
    codes, slot_features = torch.tensor(features.codes), torch.tensor(features.encoder.slot_features)
    return FeatureTerm(codes, slot_features, features.encoder.n_codes, data.item_num, config["feature_size"])
