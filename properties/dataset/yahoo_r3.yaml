# Starting values of the iDCF authors, or of each method's own. They have not been run on the real data.
alignment_weight: 0.1
confounder_scale: 1.0
weight_decay: 1.0e-5
model_settings:
  MF-WF: {weight_decay: 1.0e-6}
  IPS: {learning_rate: 1.0e-4}
  RD-IPS: {learning_rate: 1.0e-4, sensitivity: 4}
  DR-JL: {learning_rate: 1.0e-4}
  RD-DR: {learning_rate: 1.0e-4, sensitivity: 10}
  InvPref: {weight_decay: 1.0e-6, invariant_weight: 1.703, environment_weight: 9.098}
  IV4R-MF: {embedding_size: 96}
  AKBDR-Gau:
    {learning_rate: 1.0e-4, balance_weight: 10, balance_tolerance: 0.1, balance_functions: 5, balance_weight_decay: 1.0e-5}
  Mulfact-IPS: {learning_rate: 1.0e-4, random_smoothing: 2, log_smoothing: 10, propensity_ceiling: 0.2}
  DDCF-MF: {learning_rate: 5.0e-5, weight_decay: 1.0e-6}
  iDCF: {learning_rate: 5.0e-5}
  VAE-iVAE: {learning_rate: 5.0e-5}
  LCDR: {learning_rate: 5.0e-5}
