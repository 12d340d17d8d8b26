# learning_rate and weight_decay are each method's winners on the stand-in's validation rows, from the same search for
# all; see docs/baselines.md. The other values are those of the iDCF authors, or of each method's own.
alignment_weight: 0.9
confounder_scale: 1.0
vae_refine_epochs: 0
stopping_step: 3
model_settings:
  MF: {learning_rate: 1.0e-4, weight_decay: 1.0e-4}
  InvPref: {learning_rate: 1.0e-4, weight_decay: 2.0e-3, invariant_weight: 9.406, environment_weight: 9.603}
  Rel-MF: {learning_rate: 3.0e-3, weight_decay: 1.0e-5}
  PDA: {learning_rate: 3.0e-3, weight_decay: 1.0e-5}
  MACR: {learning_rate: 3.0e-3, weight_decay: 1.0e-5}
  DICE: {learning_rate: 3.0e-3, weight_decay: 1.0e-5}
  MF-WF: {learning_rate: 3.0e-5, weight_decay: 1.0e-3}
  IV4R-MF: {learning_rate: 1.0e-4, weight_decay: 1.0e-5, embedding_size: 64}
  DDCF-MF: {learning_rate: 3.0e-3, weight_decay: 1.0e-4, exposure: liked}
  iDCF: {learning_rate: 1.0e-4, weight_decay: 1.0e-3, exposure: liked}
  VAE-iVAE: {learning_rate: 1.0e-4, weight_decay: 1.0e-3, exposure: liked}
  LCDR: {learning_rate: 1.0e-3, weight_decay: 1.0e-3, exposure: liked}
  IPS: {learning_rate: 3.0e-5, weight_decay: 1.0e-2}
  RD-IPS: {learning_rate: 3.0e-5, weight_decay: 1.0e-2, sensitivity: 8}
  DR-JL: {learning_rate: 1.0e-4, weight_decay: 1.0e-1}
  RD-DR: {learning_rate: 1.0e-4, weight_decay: 1.0e-2, sensitivity: 8}
  AKBDR-Gau:
    {learning_rate: 1.0e-4, weight_decay: 1.0e-2, balance_weight: 5, balance_tolerance: 1.0e-6, balance_learning_rate: 0.03}
  Mulfact-IPS: {learning_rate: 1.0e-3, weight_decay: 1.0e-4, random_smoothing: 5, log_smoothing: 5}
  MF-Combined: {learning_rate: 1.0e-3, weight_decay: 1.0e-5}
  CausE: {learning_rate: 1.0e-3, weight_decay: 1.0e-5}
  AutoDebias: {learning_rate: 1.0e-4, weight_decay: 1.0e-3, meta_learning_rate: 0.1}
