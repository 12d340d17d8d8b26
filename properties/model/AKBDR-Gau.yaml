schema: methods:AKBDRSettings
class: akbdr_gau:AKBDRGau
information: propensities
parts: [adam, factors, propensity, imputation]
settings:
  kernel_scale: 0.1
  balance_weight: 0.1
  balance_tolerance: 1.0e-4
  balance_functions: 3
  balance_learning_rate: 0.01
  balance_weight_decay: 0.1
  balance_interval: ~
