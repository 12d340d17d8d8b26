settings:
  exposure: shown
  latent_size: 16
  hidden_size: 32
  vae_epochs: 300
  vae_stopping_step: 5
  vae_min_gain: 0.005
  vae_refine_epochs: ~
  vae_batch_size: ~
  vae_learning_rate: 5.0e-3
  vae_weight_decay: 1.0e-6
  vae_norm_penalty: 0.0
  kl_warmup_epochs: 0
