"""The keywords of the public functions, for editors and type checkers.

Written by scripts/generate.py from the settings classes.

A setting of your own model, or of one of RecBole's, is not listed: pass it in ``config_dict`` to satisfy a checker.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

FilePath = str | os.PathLike[str]


class FileArguments(TypedDict, total=False):
    """How a table of yours is read."""

    user_column: str | None
    item_column: str | None
    rating_column: str | None
    time_column: str | None
    propensity_column: str | None
    columns: str | Sequence[str] | None
    field_separator: str | None
    positive_values: str | Sequence[str] | None
    skip_incomplete_rows: bool
    encoding: str


class ServingArguments(FileArguments, total=False):
    """The rest of ``recommend``'s and ``similar``'s."""

    config_files: FilePath | Sequence[FilePath] | None
    spreadsheet_safe: bool


class _Source(TypedDict, total=False):
    config_files: FilePath | Sequence[FilePath] | None
    config_dict: Mapping[str, Any] | str | None
    threshold: Mapping[str, Any] | str | None
    data_path: FilePath
    raw_path: FilePath | None
    positive_threshold: float | None
    USER_ID_FIELD: str
    ITEM_ID_FIELD: str
    RATING_FIELD: str | None
    LABEL_FIELD: str
    TIME_FIELD: str | None
    PROPENSITY_FIELD: str | None
    benchmark_filename: str | Sequence[str] | None
    load_col: Mapping[str, Any] | str | None
    unload_col: Mapping[str, Any] | str | None
    unused_col: Mapping[str, Any] | str | None
    seq_separator: str
    test_share: float
    eval_args: Mapping[str, Any] | str | None
    repeatable: bool
    rm_dup_inter: Literal["first", "last", False] | None
    val_interval: Mapping[str, Any] | str | None
    user_inter_num_interval: str | None
    item_inter_num_interval: str | None
    filter_inter_by_user_or_item: bool
    normalize_all: bool | None
    normalize_field: str | Sequence[str] | None
    sim_preset: Literal["standard", "idcf"]
    sim_seed: int
    sim_users: int
    sim_items: int
    sim_density: float
    sim_random_items: int
    sim_confounding: float
    sim_exposure: Literal["agrees", "ignores", "opposes"]
    sim_exposure_noise: float
    sim_proxy_noise: float
    sim_popularity_skew: float


class _Training(_Source, total=False):
    field_separator: str
    encoding: str
    model: str | type
    model_settings: Mapping[str, Any] | str | None
    seed: int
    output_dir: FilePath | None
    refit: bool
    metrics: str | Sequence[str]
    topk: int | str | Sequence[int]
    valid_metric: str
    metric_decimal_place: int
    tail_ratio: float
    eval_batch_size: int
    shuffle_proxies: bool
    use_gpu: bool
    gpu_id: int | None
    show_progress: bool
    tensorboard_dir: FilePath | None
    epochs: int
    stopping_step: int
    eval_step: int
    train_batch_size: int | None
    shuffle: bool
    learner: Literal["adam", "adamw", "sgd", "adagrad", "rmsprop", "sparse_adam"]
    learning_rate: float
    weight_decay: float
    clip_grad_norm: Mapping[str, Any] | str | None
    train_neg_sample_args: Mapping[str, Any] | str | Literal["auto"] | None
    embedding_size: int | None
    propensity_share: float
    weight_ceiling: float
    imputation_learning_rate: float
    imputation_weight_decay: float
    imputation_samples: int | None
    balance_weight: float
    balance_tolerance: float
    balance_functions: int
    balance_learning_rate: float
    balance_weight_decay: float
    balance_interval: int | None
    kernel_scale: float
    randomized_share: float
    imputation_weight: float
    meta_learning_rate: float
    meta_weight_decay: float
    discrepancy_weight: float
    exposure: Literal["shown", "liked"]
    latent_size: int
    hidden_size: int
    vae_epochs: int
    vae_stopping_step: int
    vae_min_gain: float
    vae_refine_epochs: int | None
    vae_batch_size: int | None
    vae_learning_rate: float
    vae_weight_decay: float
    vae_norm_penalty: float
    kl_warmup_epochs: int
    feature_size: int
    confounder_draws: int
    confounder_scale: float | None
    exposure_weight: float | None
    cause_weight: float
    separation_weight: float
    reg_weight: float | None
    environments: int
    invariant_weight: float
    environment_weight: float
    reassign_interval: int
    mean_smoothing: float
    learn_prior_mean: bool
    alignment_weight: float
    ridge_sweeps: int
    use_popularity: bool
    use_item_correction: bool
    use_logged_ratings: bool
    use_item_features: bool
    use_confounder: bool
    use_graded_ratings: bool
    use_user_features: bool
    use_item_links: bool
    use_implicit_factors: bool
    use_times: bool
    item_loss_weight: float
    user_loss_weight: float
    log_smoothing: float
    random_smoothing: float
    propensity_ceiling: float
    popularity_exponent: float
    sensitivity: float
    adversary_interval: int
    adversary_learning_rate: float
    propensity_exponent: float
    background_weight: float | None


class TrainArguments(_Training, total=False):
    """The keywords of ``train``."""

    dataset: str
    split_seed: int
    overwrite: bool


class ConvertArguments(_Source, FileArguments, total=False):
    """The keywords of ``convert``."""

    split_seed: int
    overwrite: bool
    interactions: Any
    randomized: Any
    users: Any
    items: Any
    users_header: str | Sequence[str] | None
    items_header: str | Sequence[str] | None
    categorical_columns: str | Sequence[str]
    skip_columns: str | Sequence[str]


class CompareArguments(_Training, total=False):
    """The keywords of ``compare``."""

    dataset: str | Sequence[str]
    split_seed: int | str | Sequence[int]
    overwrite: bool
    significance: float
    seeds: int
    workers: int | None
    ray_address: str | None
    gpus_per_run: float
    baseline: Any
    models: str | type | Sequence[str | type]


class ReproduceArguments(_Training, total=False):
    """The keywords of ``reproduce``."""

    dataset: str | Sequence[str]
    split_seed: int | str | Sequence[int]
    overwrite: bool
    significance: float
    seeds: int
    workers: int | None
    ray_address: str | None
    gpus_per_run: float
    baseline: Any
    models: str | type | Sequence[str | type]
    search_grid: bool


class TuneArguments(_Training, total=False):
    """The keywords of ``tune``."""

    dataset: str
    split_seed: int
    overwrite: bool
    seeds: int
    workers: int | None
    ray_address: str | None
    gpus_per_run: float
    search: Literal["grid", "random", "optuna"] | None
    num_samples: int | None
    params_file: FilePath | None
    scheduler: Literal["asha", "fifo"]
    grace_epochs: int
    seeds_per_trial: int


class EvaluateArguments(_Source, FileArguments, total=False):
    """The keywords of ``evaluate``."""

    dataset: str
    split_seed: int
    overwrite: bool
    significance: float
    lists: Any
    model_dir: FilePath | str | Sequence[FilePath] | None
    randomized: Any
    baseline: str | None
    k: int | None
    output_dir: FilePath | None
