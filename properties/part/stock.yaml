# RecBole's own models. Their other settings come from RecBole's properties/model/.
settings:
  learning_rate: 1.0e-3
  weight_decay: 0.0
  train_neg_sample_args: {distribution: uniform, sample_num: 1}
  require_pow: false
search_space:
  learning_rate: [1.0e-2, 5.0e-3, 1.0e-3, 5.0e-4, 1.0e-4]
  weight_decay: [0.0, 1.0e-5]
closed_form: # These take no gradient steps; each is listed with its search space.
  ADMMSLIM: {lambda2: [1.0, 10.0, 200.0, 1000.0]}
  ItemKNN: {k: [10, 50, 100, 200], shrink: [0.0, 1.0, 10.0]}
  NCEPLRec: {rank: [10, 50, 100]}
  Random: {}
  SLIMElastic: {alpha: [0.01, 0.05, 0.2]}
