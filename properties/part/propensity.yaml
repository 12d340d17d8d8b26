settings:
  propensity_share: 0.166
