model: MF
dataset: shop
data_path: dataset
raw_path: null
seed: 1230
split_seed: 1234
positive_threshold: null
shuffle_proxies: false
metrics:
- ndcg
- recall
topk:
- 5
valid_metric: ndcg@5
metric_decimal_place: 4
tail_ratio: 0.1
eval_batch_size: 8192
use_gpu: true
gpu_id: 0
show_progress: false
USER_ID_FIELD: user_id
ITEM_ID_FIELD: item_id
RATING_FIELD: rating
LABEL_FIELD: label
benchmark_filename: null
load_col: null
field_separator: "\t"
seq_separator: ' '
encoding: utf-8
learner: adam
learning_rate: 0.0005
weight_decay: 1.0e-06
train_batch_size: null
epochs: 3
stopping_step: 20
eval_step: 1
embedding_size: 4
