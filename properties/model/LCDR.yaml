schema: exposure:LCDRSettings
class: lcdr:LCDR
information: features
parts: [adam, factors, exposure]
settings:
  alignment_weight: 10.0
  learn_prior_mean: true
  confounder_draws: 1
  confounder_scale: ~
  exposure_weight: ~
search_space:
  alignment_weight: [0.0, 0.1, 0.3, 0.9, 3.0, 10.0, 30.0]
  latent_size: [16, 32]
  hidden_size: [32, 64]
