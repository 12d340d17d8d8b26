schema: methods:AutoDebiasSettings
class: autodebias:AutoDebias
information: randomized
parts: [adam, factors, randomized]
settings:
  imputation_weight: 1.0
  meta_learning_rate: 0.03
  meta_weight_decay: 1.0e-2
search_space:
  imputation_weight: [0.1, 1.0, 10.0]
  meta_learning_rate: [1.0e-1, 1.0e-2, 1.0e-3]
