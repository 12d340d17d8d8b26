schema: exposure:IDCFSettings
class: vae_ivae:VAEIVAE
parts: [adam, factors, exposure]
settings:
  learn_prior_mean: false
  confounder_draws: 10
