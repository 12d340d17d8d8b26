schema: plus:LCDRPlusSettings
class: lcdr_plus:LCDRPlus
information: randomized
parts: [exposure]
settings:
  alignment_weight: 0.9
  learn_prior_mean: true
  vae_min_gain: 0.02 # Phase one is one signal among many here, and its last epochs change no list.
  vae_refine_epochs: 0
  embedding_size: 16
  epochs: 12
  ridge_sweeps: 3
  use_confounder: true
  use_item_features: true
  use_graded_ratings: true
  use_popularity: true
  use_item_correction: true
  use_logged_ratings: true
  use_user_features: true
  use_item_links: true
  use_implicit_factors: true
  use_times: true
search_space: # It searches its own penalties, so this is what remains.
  embedding_size: [8, 16, 32]
  alignment_weight: [0.0, 0.1, 0.5, 0.9]
  latent_size: [4, 16, 32]
  hidden_size: [32, 64]
