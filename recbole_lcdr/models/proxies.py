"""What methods do with user features."""

import torch

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.errors import DataError
from recbole_lcdr.nn.terms import FeatureTerm


def require_proxies(config: Config, dataset: Dataset) -> None:
    if not dataset.catalog.user_features.names:
        raise DataError(
            f"{config['model']} needs user features, and '{config['dataset']}' has none. "
            "Convert it with --users=FILE, or choose a model that can do without, such as LCDR."
        )


def feature_term(config: Config, dataset: Dataset) -> FeatureTerm:
    features = dataset.catalog.user_features
    codes, slot_features = torch.tensor(features.codes), torch.tensor(features.encoder.slot_features)
    return FeatureTerm(codes, slot_features, features.encoder.n_codes, dataset.item_num, config["feature_size"])
