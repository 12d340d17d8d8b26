from functools import cache

import pytest
from support import EXAMPLE, quick

from recbole_lcdr import convert, train


@pytest.fixture(scope="session")
def shop_run(tmp_path_factory):
    """Gives the folder of a model that was trained on the example shop. Each is trained once: do not change it."""
    folder = tmp_path_factory.mktemp("shop")
    files = {"interactions": "ratings", "randomized": "randomized", "users": "customers", "items": "products"}
    convert("shop", data_path=folder, **{role: EXAMPLE / f"{name}.csv" for role, name in files.items()})

    @cache
    def run(model):
        return train(dataset="shop", data_path=folder, output_dir=folder / model, **quick(model)).output_dir

    return run


@pytest.fixture(params=["LCDR", "LCDRPlus"])
def run(request, shop_run):
    """One model of each kind: free vectors with a fold-in, and a scorer with an item-to-item term."""
    return shop_run(request.param)
