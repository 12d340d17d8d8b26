schema: exposure:LCDRSettings
class: lcdr:LCDR
parts: [adam, factors, exposure]
settings:
  alignment_weight: 0.9
  learn_prior_mean: true
  confounder_draws: 1
search_space:
  alignment_weight: [0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0]
  latent_size: [16, 32]
  hidden_size: [32, 64]
