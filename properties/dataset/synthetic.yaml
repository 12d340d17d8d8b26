presets:
  idcf:
    sim_density: 0.05 # Half of the preset's largest exposure probability.
    sim_popularity_skew: 0.0
    # The best held-out ELBO. The true confounder played no part in the choice.
    vae_learning_rate: 1.0e-3
    vae_epochs: 600
    learn_prior_mean: true
