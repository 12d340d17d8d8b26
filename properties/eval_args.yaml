# With eval_args, a config file is taken to be RecBole's, so what it leaves out has RecBole's default.
always:
  seed: 2020
  model_settings:
    RecBole: {epochs: 300, stopping_step: 10, train_batch_size: 2048} # Its own models, and yours built on them.
    EASE: {reg_weight: 250.0}
unless_labeled:
  metrics: [Recall, MRR, NDCG, Hit, Precision]
  topk: [5, 10]
  valid_metric: MRR@10
