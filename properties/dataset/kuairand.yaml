alignment_weight: 0.9
vae_stopping_step: 10
