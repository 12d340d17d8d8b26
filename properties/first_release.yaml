# How to read the studies, searches and checkpoints of release 0.1.0, which do not say which version made them.

# These score today as they did then, so new runs may join their old ones. A test holds each to its old figure.
unchanged_models:
  [MF, MF-WF, IPS, RD-IPS, DR-JL, RD-DR, InvPref, IV4R-MF, AKBDR-Gau, Mulfact-IPS, Popularity,
   BPR, ItemKNN, LightGCN]

# Defaults that have changed since. Old work that has one of these values is taken to have left it to the default,
# so the same command still opens it. Nothing can be added to it.
former_defaults:
  vae_stopping_step: [10, 40, 50]
  vae_learning_rate: [0.001, 0.01]
  vae_epochs: [600]
  learn_prior_mean: [false]
  alignment_weight: [0.9]
  ridge_sweeps: [5]
  reg_weight: [250.0]
  imputation_samples: [4]
former_defaults_on:
  kuairand: # Before its methods were tuned.
    learning_rate: [1.0e-5, 5.0e-5, 1.0e-4, 5.0e-4, 6.0e-4]
    weight_decay: [1.0e-6, 1.0e-5, 2.0e-4]
    stopping_step: [5]
    embedding_size: [128]
