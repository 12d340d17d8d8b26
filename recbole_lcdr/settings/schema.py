"""Every setting's type, limits and meaning. Default values live in ``properties/`` alone."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

import yaml
from pydantic import BeforeValidator, Field


class Setting(NamedTuple):
    type: Any
    help: str


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        inner = value.strip().removeprefix("[").removesuffix("]")
        return [part.strip().strip("'\"") for part in inner.split(",") if part.strip()]
    return value if isinstance(value, list | tuple) else [value]


def _as_structure(value: Any) -> Any:
    return yaml.safe_load(value) if isinstance(value, str) else value


def _as_path(value: Any) -> Any:
    return os.path.abspath(os.path.expanduser(value)) if isinstance(value, str | os.PathLike) and value else value


def _as_separator(value: Any) -> Any:
    return "\t" if value in ("\\t", "tab") else value


def _whole(least: int, most: int) -> Any:
    return Annotated[int, Field(ge=least, le=most)]


def _number(**limits: Any) -> Any:
    return Annotated[float, Field(allow_inf_nan=False, **limits)]


def _list_of(kind: Any, least: int = 1) -> Any:
    return Annotated[list[kind], BeforeValidator(_as_list), Field(min_length=least)]


def _structure(kind: Any) -> Any:
    return Annotated[kind, BeforeValidator(_as_structure)]


Text: Any = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Location: Any = Annotated[str, Field(min_length=1), BeforeValidator(_as_path)]
Separator: Any = Annotated[str, Field(min_length=1, max_length=1), BeforeValidator(_as_separator)]
Seed = _whole(0, 2**32 - 1001)
Count = _whole(1, 10**7)
Width = _whole(1, 2048)
Positive = _number(gt=0)
Weight = _number(ge=0)
Share = _number(ge=0, le=1)
Sampling: Any = Literal["uniform"] | _whole(1, 100)

DATA = {
    "dataset": Setting(
        Annotated[Text, Field(pattern=r"^[^./\\][^/\\]*$")],
        "synthetic, coat, yahoo_r3, kuairand, ml-100k, or the name of a folder of atomic files under data_path",
    ),
    "data_path": Setting(Location, "Folder that holds converted data sets"),
    "raw_path": Setting(Location | None, "A publisher's archive, or a folder with it; default $RECBOLE_LCDR_RAW_PATH"),
    "split_seed": Setting(Seed, "Seed of the validation/test split"),
    "positive_threshold": Setting(_number() | None, "Lowest rating that counts as a like; default the data set's own"),
}
ATOMIC = {
    "USER_ID_FIELD": Setting(Text, "User column of the atomic files"),
    "ITEM_ID_FIELD": Setting(Text, "Item column of the atomic files"),
    "RATING_FIELD": Setting(Text, "Rating column of the atomic files"),
    "LABEL_FIELD": Setting(Text, "0/1 column, used when there is no rating column"),
    "benchmark_filename": Setting(_list_of(Text) | None, "Suffixes of pre-split files: training, validation, test"),
    "load_col": Setting(
        _structure(dict[Literal["inter", "user", "item"], list[str] | Literal["*"]]) | None,
        "Columns to load from each atomic file; default all",
    ),
    "field_separator": Setting(Separator, "Column separator of the atomic files"),
    "seq_separator": Setting(Separator, "Separator inside a token_seq cell"),
    "encoding": Setting(Text, "Text encoding of input files, such as cp1252 or utf-16"),
}
SIMULATOR = {
    "sim_preset": Setting(Literal["standard", "idcf"], "standard, or the iDCF paper's experiment"),
    "sim_seed": Setting(Seed, "Seed of the simulated world"),
    "sim_users": Setting(_whole(10, 5_000_000), "Number of users"),
    "sim_items": Setting(_whole(10, 2_000_000), "Number of items"),
    "sim_density": Setting(_number(gt=0, le=0.4), "Rough share of user-item pairs in the log"),
    "sim_random_items": Setting(_whole(0, 1000), "Randomised items per user"),
    "sim_confounding": Setting(Weight, "Strength of the confounder's effect on ratings"),
    "sim_exposure": Setting(Literal["agrees", "ignores", "opposes"], "How exposure relates to preference"),
    "sim_exposure_noise": Setting(Weight, "Standard deviation of the noise on exposure logits"),
    "sim_proxy_noise": Setting(Share, "Share of users whose proxy is redrawn at random"),
    "sim_popularity_skew": Setting(_number(ge=0, le=3), "Spread of the items' log exposure rates"),
}
RUN = {
    "model": Setting(Any, "LCDR, LCDRPlus, a baseline, a RecBole general model, or path/to/file.py:Class"),
    "seed": Setting(Seed, "Seed of training; several runs count up from it"),
    "output_dir": Setting(Location | None, "Where results go; default a new folder under saved/"),
    "metrics": Setting(_list_of(Text), "RecBole ranking metrics, and AUC"),
    "topk": Setting(_list_of(_whole(1, 1000)), "Cut-offs"),
    "valid_metric": Setting(Text, "Metric for early stopping and searches"),
    "metric_decimal_place": Setting(_whole(0, 16), "Decimals in printed metrics; files keep them all"),
    "tail_ratio": Setting(Positive, "RecBole's definition of the tail, for TailPercentage"),
    "eval_batch_size": Setting(Count, "Pairs scored at a time"),
    "shuffle_proxies": Setting(bool, "Give each user another's features: a control for what the proxies add"),
    "use_gpu": Setting(bool, "Use CUDA if there is a device"),
    "gpu_id": Setting(_whole(0, 63), "Which of the visible CUDA devices"),
    "show_progress": Setting(bool, "Draw progress bars"),
    "model_settings": Setting(_structure(dict[str, dict[str, Any]]), "Settings per model: {LCDR: {epochs: 50}}"),
}
MODEL = {
    "epochs": Setting(Count, "Most epochs of phase two"),
    "stopping_step": Setting(Count, "Validations without a gain before phase two stops"),
    "eval_step": Setting(Count, "Epochs between validations"),
    "train_batch_size": Setting(Count | None, "Rows per batch; default 512, or 2048 above 250,000 rows"),
    "learner": Setting(Literal["adam"], "The optimiser"),
    "learning_rate": Setting(Positive, "Adam's step size in phase two"),
    "weight_decay": Setting(Weight, "Adam's L2 term in phase two"),
    "train_neg_sample_args": Setting(
        _structure(dict[Literal["distribution", "sample_num"], Sampling]) | None,
        "Sampled negatives, for RecBole's own models: {distribution: uniform, sample_num: 1}",
    ),
    "embedding_size": Setting(Width, "Number of factors"),
    "feature_size": Setting(Width, "Width of each user feature's vector"),
    "alignment_weight": Setting(Weight, "λ, the pull of the VAE's code towards the iVAE's; 0 is the ablation"),
    "latent_size": Setting(Width, "Width of the confounder"),
    "hidden_size": Setting(Width, "Width of the autoencoders' hidden layers"),
    "exposure": Setting(Literal["shown", "liked"], "Which rows of the log count as exposure"),
    "learn_prior_mean": Setting(bool, "Whether the iVAE's prior mean depends on the proxy, or is 0"),
    "vae_epochs": Setting(Count, "Most epochs of phase one"),
    "vae_stopping_step": Setting(Count, "Epochs without a gain on held-out users before phase one stops"),
    "vae_batch_size": Setting(Count | None, "Users per batch in phase one; default by the data's size"),
    "vae_learning_rate": Setting(Positive, "Adam's step size in phase one"),
    "vae_weight_decay": Setting(Weight, "Adam's L2 term in phase one"),
    "vae_norm_penalty": Setting(Weight, "Weight of the parameters' unsquared norms in phase one"),
    "kl_warmup_epochs": Setting(_whole(0, 10**7), "Epochs over which the KL weight rises to 1"),
    "confounder_draws": Setting(Count, "Posterior draws averaged for each user in an epoch"),
    "propensity_share": Setting(_number(gt=0, lt=1), "Share of validation rows set aside to estimate propensities"),
    "sensitivity": Setting(_number(ge=1), "Γ, the largest factor by which a confounder may shift exposure odds"),
    "adversary_interval": Setting(Count, "Epochs between the adversary's passes"),
    "adversary_learning_rate": Setting(Positive, "The adversary's step size"),
    "imputation_learning_rate": Setting(Positive, "The imputation model's step size"),
    "imputation_weight_decay": Setting(Weight, "The imputation model's L2 term"),
    "imputation_samples": Setting(_whole(1, 100), "Uniformly drawn pairs per logged row"),
    "log_smoothing": Setting(Positive, "Count added to each item and rating in the log"),
    "random_smoothing": Setting(Positive, "Count added to each item and rating in the randomised sample"),
    "propensity_ceiling": Setting(_number(gt=0.001, le=1), "Largest propensity used"),
    "balance_weight": Setting(Weight, "Weight of kernel imbalance against the weights' entropy"),
    "balance_tolerance": Setting(Weight, "Imbalance that costs nothing"),
    "balance_functions": Setting(_whole(1, 64), "Kernel functions balanced in each batch"),
    "balance_learning_rate": Setting(Positive, "The weight model's step size"),
    "balance_weight_decay": Setting(Weight, "The weight model's L2 term"),
    "kernel_scale": Setting(Positive, "κ in the Gaussian kernel"),
    "environments": Setting(_whole(2, 100), "Number of hidden environments"),
    "invariant_weight": Setting(Weight, "Weight of the invariant score's error"),
    "environment_weight": Setting(Weight, "Weight of the environment-specific score's error"),
    "reassign_interval": Setting(Count, "Epochs between reassignments of rows to environments"),
    "ridge_sweeps": Setting(_whole(1, 100), "Alternations of user and item solves in each fit"),
    "use_popularity": Setting(bool, "Whether LCDRPlus may blend in how often items were shown and liked"),
    "use_item_correction": Setting(bool, "Whether LCDRPlus corrects each item's bias on randomised validation rows"),
    "use_logged_ratings": Setting(bool, "Whether a pair that is in the log keeps part of its own rating"),
    "use_item_features": Setting(bool, "Whether LCDRPlus uses item features"),
    "use_confounder": Setting(bool, "Whether LCDRPlus runs phase one and uses what it learns"),
    "use_graded_ratings": Setting(bool, "Whether LCDRPlus fits ratings as well as 0/1 labels"),
}

_USER_FILES = {
    "user_column": Setting(Text | None, "Name of the user column; usual names are found by themselves"),
    "item_column": Setting(Text | None, "Name of the item column"),
    "rating_column": Setting(Text | None, "Name of the rating or click column; 'absent' if every row is a like"),
    "users": Setting(Any, "Table of user features"),
    "encoding": ATOMIC["encoding"],
}
_MANY_RUNS = {
    "seeds": Setting(_whole(1, 1000), "Number of seeds"),
    "workers": Setting(_whole(1, 4096) | None, "Runs at a time; default one per core"),
    "ray_address": Setting(Text | None, "Address of a running Ray cluster"),
    "gpus_per_run": Setting(_number(gt=0, le=1), "Share of a GPU that Ray gives each run, if it has any"),
}
_VERDICT = {"significance": Setting(_number(gt=0, le=0.5), "Chance of any false claim among the comparisons")}

COMMANDS: Mapping[str, Mapping[str, Setting]] = {
    "train": {},
    "convert": {
        "interactions": Setting(Any, "The log: CSV or TSV (compressed or not) or Parquet"),
        "randomized": Setting(Any, "Rows whose items were drawn at random"),
        "items": Setting(Any, "Table of item features"),
        **_USER_FILES,
        "categorical_columns": Setting(_list_of(Text, 0), "Features that look like numbers but are categories"),
        "skip_columns": Setting(_list_of(Text, 0), "Features to leave out"),
    },
    "compare": {"models": Setting(_list_of(Any), "Models to compare; MF is always added"), **_MANY_RUNS, **_VERDICT},
    "reproduce": {
        "models": Setting(_list_of(Any, 0), "Further models to put beside the paper's"),
        "search_grid": Setting(bool, "Search the paper's grid for every method first, in place of stored winners"),
        **_MANY_RUNS,
        **_VERDICT,
    },
    "tune": {
        "search": Setting(Literal["grid", "random", "optuna"] | None, "Default: grid for a params_file of lists"),
        "num_samples": Setting(_whole(1, 100_000) | None, "Number of trials; default the whole grid, or 20"),
        "params_file": Setting(Location | None, "Search space, in YAML or RecBole's hyper.test format"),
        "scheduler": Setting(Literal["asha", "fifo"], "asha stops weak trials early; fifo runs each to its end"),
        "grace_epochs": Setting(Count, "Epochs that ASHA grants every trial"),
        "seeds_per_trial": Setting(_whole(1, 100), "Seeds averaged in each trial"),
        **_MANY_RUNS,
    },
    "recommend": {
        "model_dir": Setting(Location | None, "A run's folder, or the model/ folder in it"),
        "user_ids": Setting(Any, "Comma-separated ids; default those of history and users, or else everyone"),
        "k": Setting(_whole(1, 10**9), "Items per user"),
        "history": Setting(Any, "Log rows that the model was not trained on"),
        **_USER_FILES,
        "spreadsheet_safe": Setting(bool, "Put an apostrophe before ids that a spreadsheet would run as formulas"),
    },
}
KNOWN = DATA | ATOMIC | SIMULATOR | RUN | MODEL
CONFIG_FILES = Setting(Any, "RecBole YAML files, separated by commas or spaces; later ones win")
