class: idcf:IDCF
parts: [adam, factors, exposure]
settings:
  learn_prior_mean: false
  vae_norm_penalty: 0.01
  confounder_draws: 10
