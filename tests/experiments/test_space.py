import math
from itertools import islice
from pathlib import Path

import pytest

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.experiments.tuning.space import Range, grid_size, load_space, random_points
from recbole_lcdr.settings.catalog import find_model


def space_of(text, model="LCDR"):
    Path("space").write_text(text)
    return load_space("space", find_model(model), {})


def test_hyper_test_and_yaml_say_the_same():
    hyper = "learning_rate loguniform -8,0\n\nembedding_size choice [64, 96]  # sizes\nlatent_size quniform 4, 16, 4\n"
    written = f"learning_rate: {{loguniform: [{math.exp(-8)}, 1]}}\n"
    written += "embedding_size: [64, 96]\nlatent_size: {quniform: [4, 16, 4]}"
    assert space_of(hyper) == space_of(written)
    assert space_of("mlp_hidden_size choice ['[64,64]','[128]']", "MultiVAE") == {"mlp_hidden_size": [[64, 64], [128]]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rate choice [__import__('os').mkdir('made')]", "learning_rate is"),
        ("learning_rte choice [0.1]", "Did you mean 'learning_rate'"),
        ("split_seed: [1, 2]", "no effect on a search"),
        ("learning_rate: {loguniform: [0, 1]}", "low above 0"),
        ("learning_rate: []", "Give a list"),
        ("learning_rate normal 0,1", "Give a list"),
        ("", "nothing to search"),
    ],
)
def test_bad_spaces_are_refused(text, message):
    with pytest.raises(ConfigError, match=message):
        space_of(text)
    assert not Path("made").exists()


def test_the_default_space_leaves_out_what_the_user_fixed():
    space = load_space(None, find_model("LCDR"), {"weight_decay": 0})
    assert set(space) == {"learning_rate", "alignment_weight", "latent_size", "hidden_size"}
    assert grid_size(load_space(None, find_model("MF"), {})) == 10


def test_random_points_are_distinct_and_in_range():
    space = space_of("embedding_size: {uniform: [4, 9]}\nlearning_rate: {loguniform: [1e-5, 1e-1]}")
    assert space["embedding_size"] == Range(4, 9, step=1)
    points = list(islice(random_points(space, 0), 400))
    assert {point["embedding_size"] for point in points} == set(range(4, 10))
    assert 0.4 < sum(point["learning_rate"] < 1e-3 for point in points) / 400 < 0.6
    assert len({repr(point) for point in points}) == 400
