"""RecBole's config files run unchanged, and mistakes in them are still caught."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import write_atomic

import recbole_lcdr
from recbole_lcdr.data.store import load_tables
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.keys import is_recbole_key
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.settings.properties import recbole_folder
from recbole_lcdr.settings.resolve import as_yaml


def settings_of(text, model="BPR", **flags):
    Path("given.yaml").write_text(text, encoding="utf-8")
    return plan("train", {"config_files": "given.yaml", "model": model, **flags}).settings[0]


def write_shop(repeats=""):
    rng = np.random.default_rng(0)
    pairs = np.argwhere(rng.random((60, 40)) < 0.4)
    rows = "".join(f"u{user}\ti{item}\t{rng.integers(1, 6)}\t{rng.integers(10**6)}\n" for user, item in pairs)
    write_atomic("shop", inter="user_id:token\titem_id:token\trating:float\ttimestamp:float\n" + rows + repeats)
    return len(pairs)


@pytest.mark.parametrize("model", ["BPR", "LCDR"])
@pytest.mark.parametrize("name", ["overall", "dataset/sample", "dataset/ml-100k"])
def test_recboles_own_files_run(name, model):
    write_shop()
    brief = {"epochs": 1, "vae_epochs": 1} if model == "LCDR" else {"epochs": 1}
    file = recbole_folder() / f"properties/{name}.yaml"
    result = recbole_lcdr.train(config_files=file, model=model, dataset="shop", **brief)
    assert 0 < result.test["ndcg@10" if name == "overall" else "ndcg@5"] < 1


def test_every_key_that_recbole_reads_is_known():
    sources = [path for path in recbole_folder().rglob("*.py") if path.name != "hyper_tuning.py"]  # It reads spaces.
    look_up = re.compile(r"""config(?:_dict)?(?:\[|\.get\()\s*["'](\w+)["']""")
    read = {key for path in sources for key in look_up.findall(path.read_text(encoding="utf-8"))}
    assert {"eval_args", "n_layers", "MASK_INDEX"} <= read
    honoured = settings_of("").flat()
    assert [key for key in sorted(read) if key not in honoured and not is_recbole_key(key)] == []


def test_all_keys_that_cannot_be_honoured_come_in_one_message():
    with pytest.raises(ConfigError) as refusal:
        settings_of("enable_amp: True\nnproc: 4\nalias_of_item_id: [next_id]\nworker: 8\nour_run_name: a")
    named = [re.search(r"'(\w+)'", line)[1] for line in str(refusal.value).splitlines()]
    assert named == ["enable_amp", "nproc", "alias_of_item_id", "our_run_name"]


def test_a_models_key_is_refused_only_where_it_would_matter():
    settings_of("knn_method: item", "ItemKNN")
    settings_of("knn_method: user", "LCDR")
    with pytest.raises(ConfigError, match="'knn_method' cannot be honoured"):
        settings_of("knn_method: user", "ItemKNN")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("embeding_size: 8", "Did you mean 'embedding_size'"),
        ("checkpoint_dri: out", "Did you mean 'checkpoint_dir'"),
        ("eval_args: {groupby: user}", "'groupby' is not one of its keys"),
        ("eval_args: {mode: {vaild: full}}", "'vaild' is not one of its keys"),
        ("eval_args: {split: {RS: [1]}}", "split should look like"),
        ("eval_args: {split: {TS: [8, 1, 1]}}", "TS came with RecBole 1.2.1"),
        ("train_neg_sample_args: {sample_nun: 4}", "'sample_nun' is not one of its keys"),
        ("train_neg_sample_args: {distribution: none, dinamic: True}", "'dinamic' is not one of its keys"),
        ("train_neg_sample_args: {distribution: unifrom}", "'uniform' or 'popularity'"),
        ("user_inter_num_interval: '[1.2.3,inf)'", "should be an interval"),
        ("rm_dup_inter: True", "'first', 'last' or False"),
        ("eval_batch_size: 9 ** 9 ** 9", "integer"),
    ],
)
def test_mistakes_stay_errors(text, message):
    with pytest.raises(ConfigError, match=message):
        settings_of(text)


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        ("learning_rate: '2e-3'\nepochs: '7'", "learning_rate: 0.002\nepochs: 7"),
        ("topk: 20", "topk: [20]"),
        ("topk: (10, 20)\nmetrics: ('Hit', 'MAP')", "topk: [10, 20]\nmetrics: [Hit, MAP]"),
        ("benchmark_filename: ('a', 'b', 'c')", "benchmark_filename: [a, b, c]"),
        ("eval_batch_size: 4096 * 100\ntrain_batch_size: 2*8", "eval_batch_size: 409600\ntrain_batch_size: 16"),
        ("eval_step: -1", "eval_step: 0"),
        ("stopping_step: 1e9", "stopping_step: 1000000000"),
        ("gpu_id: '1,2'\nlearner: SGD", "gpu_id: 1\nlearner: sgd"),
        ("clip_grad_norm: False\nrepeatable: ~\nval_interval: None", ""),
        ("encoding: ~\nLABEL_FIELD: None\nseq_separator: ~", ""),
        ("rm_dup_inter: 'False'", "rm_dup_inter: false"),
        ("item_inter_num_interval: '[5, 9]'", "item_inter_num_interval: [5, 9]"),
        ("item_inter_num_interval: ' [5, Inf)'", "item_inter_num_interval: '[5,Inf)'"),
        ("load_col: {inter: '*', user: None, item: [2019]}", "load_col: {inter: '*', user: ~, item: ['2019']}"),
        ("eval_args: \"{'split':{'RS':[8,1,1]},'group_by':None}\"", "eval_args: {split: {RS: [8, 1, 1]}, group_by: ~}"),
        ("eval_args: {split: \"{'RS':[8,1,1]}\"}", "eval_args: {split: {RS: [8, 1, 1]}}"),
        ("eval_args: {split: {RS: [8, 2]}}", "eval_args: {split: {RS: [8, 0, 2]}}"),
        ("eval_args: {split: ~, order: ~}", "eval_args: {}"),
        ("eval_args: {mode: {test: uni5}}", "eval_args: {mode: uni5}"),
        ("train_neg_sample_args: None", "train_neg_sample_args: ~"),
        ("train_neg_sample_args: {sample_num: none}", "train_neg_sample_args: ~"),
        ("train_neg_sample_args: {sample_num: 0}", "train_neg_sample_args: ~"),
        ("train_neg_sample_args: {distribution: ~, sample_num: 3}", "train_neg_sample_args: ~"),
        ("train_neg_sample_args: {sample_num: '3', dynamic: none}", "train_neg_sample_args: {sample_num: 3}"),
    ],
)
def test_an_odd_spelling_means_what_the_plain_one_does(odd, plain):
    settings = settings_of(odd)
    assert settings.flat() == settings_of(plain).flat()
    assert settings_of(as_yaml(settings)).flat() == settings.flat()


@pytest.mark.parametrize(
    ("text", "same_as", "remark"),
    [
        ("neg_sampling: {popularity: 5}", "", "neg_sampling (now train_neg_sample_args)"),
        ("min_user_inter_num: 5", "", "min_user_inter_num (now user_inter_num_interval)"),
        ("train_neg_sample_args: {uniform: 10}", "", "ignores uniform inside train_neg_sample_args"),
        ("eval_args: {order: TO, topk: [3]}", "eval_args: {order: TO}", "ignores topk inside eval_args"),
        ("INTERVENE_MASK: mask\nn_heads: 2", "", "no effect on MF: INTERVENE_MASK, n_heads"),
        ("log_wandb: True", "", "nothing is sent"),
        ("NEG_PREFIX: neg_", "", "add --eval_args={}"),
    ],
)
def test_what_is_passed_over_is_named(text, same_as, remark, caplog):
    model = "BPR" if "uniform" in text else "MF"  # Only RecBole's own models sample as it does by default.
    expected = settings_of(same_as, model).flat()
    assert not caplog.text
    assert settings_of(text, model).flat() == expected
    assert remark in caplog.text


def test_the_flag_in_the_remark_gives_recboles_default_protocol(caplog):
    eval_args = settings_of("NEG_PREFIX: neg_", eval_args="{}").protocol.eval_args
    assert (eval_args.split, eval_args.mode.test) == ({"RS": [0.8, 0.1, 0.1]}, "full")
    assert not caplog.text


@pytest.mark.parametrize(("keep", "n_kept"), [("first", 1), ("False", 0)])
def test_rm_dup_inter_false_keeps_no_row_of_a_repeated_pair(keep, n_kept):
    n_others = write_shop(repeats="u0\tnew\t5\t1\nu0\tnew\t4\t2\n")
    split = load_split(settings_of(f"rm_dup_inter: {keep}", dataset="shop"))
    assert len(split.log) == n_others + n_kept


def test_separators_may_be_longer_than_one_character():
    inter = "".join(f"u{user}||i{(user + step) % 30}\n" for user in range(40) for step in range(10))
    genres = "".join(f"i{item}||Film Noir, {'Drama' if item % 2 else 'Crime'}\n" for item in range(30))
    write_atomic(
        "shop", inter="user_id:token||item_id:token\n" + inter, item="item_id:token||genre:token_seq\n" + genres
    )
    tables = load_tables(settings_of("field_separator: '||'\nseq_separator: ', '", dataset="shop"))
    assert len(tables.log) == 400
    assert tables.items["genre"]["i1"] == ("Film Noir", "Drama")


@pytest.mark.parametrize("protocol", ["", "eval_args: {}"])
def test_unused_columns_reach_filters_but_no_model(protocol):
    n_rows = write_shop()
    users = "".join(f"u{user}\t{user % 2}\t{user % 3}\n" for user in range(60))
    write_atomic("shop", user="user_id:token\tteam:token\ttown:token\n" + users)
    filters = "val_interval: {rating: '[3,inf)', team: ['1']}"
    text = f"{filters}\nunused_col: {{inter: [rating], user: [team]}}\n{protocol}"
    split = load_split(settings_of(text, dataset="shop"))
    assert len(split.log) < n_rows / 2
    assert split.log.labels.all()
    assert split.catalog.user_features.codes.shape == (31, 1)
