# Chosen on validation rows. learning_rate and weight_decay are the winners of the paper's grid. MF, iDCF and LCDR
# were also offered a weight_decay of 1e-4 and 2e-4, and AutoDebias three other choices of its own settings.
alignment_weight: 0.9
confounder_scale: 1.0
latent_size: 4
hidden_size: 64
model_settings:
  MF: {<<: &backbone {embedding_size: 256, train_batch_size: 128}, learning_rate: 5.0e-4, weight_decay: 1.0e-5}
  MF-WF: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-6}
  IPS: {<<: *backbone, learning_rate: 1.0e-4, weight_decay: 1.0e-6}
  RD-IPS: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-5, adversary_interval: 5}
  DR-JL: {<<: *backbone, learning_rate: 1.0e-4, weight_decay: 1.0e-6}
  RD-DR: {<<: *backbone, learning_rate: 1.0e-4, weight_decay: 1.0e-5}
  InvPref: {<<: *backbone, learning_rate: 1.0e-4, weight_decay: 1.0e-5, environments: 6, invariant_weight: 4.965, environment_weight: 5.586}
  IV4R-MF: {<<: *backbone, learning_rate: 1.0e-3, weight_decay: 1.0e-5, embedding_size: 32}
  DDCF-MF: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-6}
  iDCF: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-5}
  AKBDR-Gau: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-5, imputation_samples: 5}
  Mulfact-IPS: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-5}
  VAE-iVAE: {<<: *backbone, learning_rate: 1.0e-4, weight_decay: 1.0e-5}
  LCDR: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-4}
  MF-Combined: {<<: *backbone, learning_rate: 1.0e-3, weight_decay: 1.0e-6}
  CausE: {<<: *backbone, learning_rate: 1.0e-3, weight_decay: 1.0e-6}
  AutoDebias: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-5, imputation_weight: 0.1, meta_learning_rate: 0.01}
  Rel-MF: {<<: *backbone, learning_rate: 5.0e-4, weight_decay: 1.0e-5}
  PDA: {<<: *backbone, learning_rate: 1.0e-3, weight_decay: 1.0e-5}
  MACR: {<<: *backbone, learning_rate: 1.0e-3, weight_decay: 1.0e-6}
  DICE: {<<: *backbone, learning_rate: 1.0e-3, weight_decay: 1.0e-6}
  EASE: {reg_weight: 250}
