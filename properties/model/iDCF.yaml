schema: exposure:IDCFSettings
class: idcf:IDCF
information: features
parts: [adam, factors, exposure]
settings:
  learn_prior_mean: true
  confounder_draws: 10
  confounder_scale: ~
  exposure_weight: ~
