schema: exposure:DDCFSettings
class: ddcf_mf:DDCFMF
information: features
parts: [adam, factors, exposure]
settings:
  feature_size: 32
  latent_size: 32
  vae_weight_decay: 0.0
  confounder_draws: 1
  confounder_scale: ~
  exposure_weight: ~
