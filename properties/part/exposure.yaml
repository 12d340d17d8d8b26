settings:
  exposure: shown
  latent_size: 16
  hidden_size: 32
  vae_epochs: 300
  vae_stopping_step: 40
  vae_batch_size: ~
  vae_learning_rate: 1.0e-2
  vae_weight_decay: 1.0e-6
  vae_norm_penalty: 0.0
  kl_warmup_epochs: 0
