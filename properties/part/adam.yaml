settings:
  learner: adam
  learning_rate: 5.0e-4
  weight_decay: 1.0e-6
  train_batch_size: ~
  epochs: 100
  stopping_step: 20
  eval_step: 1
  shuffle: true
  clip_grad_norm: ~
  train_neg_sample_args: auto
search_space: # The paper's grid.
  learning_rate: [1.0e-3, 5.0e-4, 1.0e-4, 5.0e-5, 1.0e-5]
  weight_decay: [1.0e-5, 1.0e-6]
