settings:
  propensity_share: 0.166
  weight_ceiling: 100.0
