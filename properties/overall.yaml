# Defaults of every run. A model's own are in model/ and part/; a data set's, in dataset/, override both.
# A setting that no file lists is unset.
model: LCDR
dataset: synthetic
data_path: dataset/
raw_path: ~
output_dir: ~
seed: 1230
refit: true
positive_threshold: ~
shuffle_proxies: false

split_seed: 1234
test_share: 0.7
eval_args: ~
repeatable: false
filter_inter_by_user_or_item: true

metrics: [NDCG, Recall]
topk: [5]
valid_metric: NDCG@5
metric_decimal_place: 4
tail_ratio: 0.1
eval_batch_size: 8192

use_gpu: true
gpu_id: 0
show_progress: true

USER_ID_FIELD: user_id
ITEM_ID_FIELD: item_id
RATING_FIELD: rating
LABEL_FIELD: label
TIME_FIELD: timestamp
PROPENSITY_FIELD: propensity
benchmark_filename: ~
load_col: ~
field_separator: "\t"
seq_separator: " "
encoding: utf-8

sim_preset: standard
sim_seed: 0
sim_users: 2000
sim_items: 300
sim_density: 0.08
sim_random_items: 15
sim_confounding: 1.0
sim_exposure: agrees
sim_exposure_noise: 0.0
sim_proxy_noise: 0.0
sim_popularity_skew: 0.7
