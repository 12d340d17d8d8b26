import numpy as np
import pytest
from support import SMALL, quick, write_atomic

from recbole_lcdr import convert, train
from recbole_lcdr.data.sources.simulator import simulate
from recbole_lcdr.errors import ConfigError, DataError
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data

HEADER = "user_id:token\titem_id:token\trating:float\n"
PARTS = {
    "train_inter": HEADER + "a\tx\t5\na\ty\t1\nb\tx\t4\nb\tz\t2\nc\ty\t5\nc\tz\t3\n",
    "valid_inter": HEADER + "a\tz\t5\na\tw\t1\n",
    "test_inter": HEADER + "d\ty\t1\nd\tw\t4\n",
}


def load(**settings):
    return load_split(resolve_data(settings))


def test_presplit_files_are_used_exactly():
    folder = write_atomic("given", **PARTS)
    split = load(dataset="given")
    assert (len(split.train), len(split.valid), len(split.test)) == (6, 2, 2)
    result = train(dataset="given", benchmark_filename=["train", "valid", "test"], **quick())
    lines = (result.output_dir / "scores.csv").read_text().splitlines()
    assert [line.rsplit(",", 1)[0] for line in lines[1:]] == ["d,y,0", "d,w,1"]
    assert result.model.recommend(["a", "d"], k=1)["source"].tolist() == ["trained", "popular"]
    (folder / "given.valid.inter").unlink()
    with pytest.raises(DataError, match=r"given\.valid\.inter"):
        load(dataset="given")


def test_test_rows_without_any_positive_are_an_error():
    write_atomic("given", **PARTS | {"test_inter": HEADER + "b\ty\t1\nb\tw\t2\n"})
    with pytest.raises(DataError, match="none of the 1 test users has a positive"):
        load(dataset="given")


def test_an_unrecognised_rating_column_is_not_taken_for_likes():
    write_atomic("given", **{name: text.replace("rating", "stars") for name, text in PARTS.items()})
    with pytest.raises(DataError, match="RATING_FIELD"):
        load(dataset="given")
    assert load(dataset="given", RATING_FIELD="stars").train.labels.sum() == 3


def test_convert_does_not_replace_the_users_own_atomic_files():
    folder = write_atomic("synthetic", **PARTS)
    with pytest.raises(DataError, match="did not write"):
        convert("synthetic", **SMALL)
    assert len(list(folder.iterdir())) == 3


def test_ml_100k_trains_and_is_called_biased():
    result = train(dataset="ml-100k", **quick(epochs=1, vae_epochs=2))
    assert result.details["audit"]["user_features"] == ["age", "gender", "occupation"]
    assert "figures are biased" in str(result) and result.test == result.test_unseen


@pytest.mark.parametrize("seed", range(5))
def test_no_user_is_in_both_validation_and_test(seed):
    split = load(**SMALL, split_seed=seed)
    assert not set(split.valid.users) & set(split.test.users)
    assert (len(set(split.valid.users)), len(set(split.test.users))) == (60, 140)


@pytest.mark.parametrize("seed", range(5))
def test_holding_out_loses_no_row_and_leaks_none(seed):
    split = load(**SMALL | {"sim_random_items": 0}, split_seed=seed)
    assert split.protocol.kind == "held_out" and split.test_is_unseen.all()
    everything = np.sort((split.train + split.valid + split.test).pairs())
    assert np.array_equal(everything, np.sort(load(**SMALL).train.pairs()))


def test_the_simulator_survives_conversion_and_follows_its_knobs():
    in_memory = load(**SMALL)
    convert("synthetic", **SMALL)
    assert load(**SMALL).digest == in_memory.digest
    assert np.allclose(load(**SMALL).confounder, in_memory.confounder)
    noisy = load(**SMALL, sim_proxy_noise=1)
    assert np.array_equal(noisy.train.pairs(), in_memory.train.pairs())
    assert 0.1 < (noisy.catalog.user_features.codes == in_memory.catalog.user_features.codes).mean() < 0.35


@pytest.mark.parametrize(
    ("relation", "low", "high"), [("agrees", 0.4, 2), ("ignores", -0.2, 0.2), ("opposes", -2, -0.4)]
)
def test_exposure_relates_to_preference_as_asked(relation, low, high):
    tables = simulate(resolve_data({"sim_exposure": relation}).simulator)
    assert low < tables.log["rating"].mean() - tables.randomized["rating"].mean() < high
    assert not tables.randomized.duplicated(["user_id", "item_id"]).any()


def test_an_oversized_simulation_is_refused():
    with pytest.raises(ConfigError, match="limit"):
        load(sim_users=5_000_000, sim_items=1_000_000)
