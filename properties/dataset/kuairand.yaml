# The four confounder methods share settings chosen for LCDR on the stand-in's validation rows. The other methods
# start from the values of the iDCF authors, or of their own.
alignment_weight: 0.9
stopping_step: 5
model_settings:
  MF: {learning_rate: 1.0e-4}
  MF-WF: {learning_rate: 5.0e-5}
  IPS: {learning_rate: 1.0e-4}
  RD-IPS: {learning_rate: 1.0e-5, sensitivity: 8}
  DR-JL: {learning_rate: 1.0e-4}
  RD-DR: {learning_rate: 1.0e-4, sensitivity: 8}
  InvPref: {weight_decay: 1.0e-5, invariant_weight: 9.406, environment_weight: 9.603}
  IV4R-MF: {learning_rate: 5.0e-5, embedding_size: 128}
  AKBDR-Gau: {learning_rate: 1.0e-4, balance_weight: 5, balance_tolerance: 1.0e-6, balance_learning_rate: 0.03}
  Mulfact-IPS: {learning_rate: 1.0e-4, random_smoothing: 5, log_smoothing: 5}
  LCDR: &confounded {exposure: liked, learning_rate: 6.0e-4, weight_decay: 2.0e-4}
  DDCF-MF: *confounded
  iDCF: *confounded
  VAE-iVAE: *confounded
