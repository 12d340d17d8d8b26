settings:
  imputation_learning_rate: 5.0e-5
  imputation_weight_decay: 1.0e-5
  imputation_samples: ~
