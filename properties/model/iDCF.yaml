schema: exposure:IDCFSettings
class: idcf:IDCF
parts: [adam, factors, exposure]
settings:
  learn_prior_mean: false
  confounder_draws: 10
