schema: methods:MulfactSettings
class: mulfact_ips:MulfactIPS
information: propensities
parts: [adam, factors, propensity]
settings:
  random_smoothing: 3
  log_smoothing: 1
  propensity_ceiling: 0.1
