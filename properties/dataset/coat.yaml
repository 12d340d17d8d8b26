alignment_weight: 0.9
latent_size: 4
hidden_size: 64
vae_stopping_step: 50
model_settings:
  MF: {embedding_size: 256, train_batch_size: 128}
  MF-WF: {embedding_size: 256, train_batch_size: 128}
  IPS: {embedding_size: 256, train_batch_size: 128}
  RD-IPS: {embedding_size: 256, train_batch_size: 128, adversary_interval: 5}
  DR-JL: {embedding_size: 256, train_batch_size: 128}
  RD-DR: {embedding_size: 256, train_batch_size: 128}
  InvPref: {embedding_size: 256, train_batch_size: 128, environments: 6, invariant_weight: 4.965, environment_weight: 5.586}
  IV4R-MF: {train_batch_size: 128}
  DDCF-MF: {embedding_size: 256, train_batch_size: 128}
  iDCF: {embedding_size: 256, train_batch_size: 128}
  AKBDR-Gau: {embedding_size: 256, train_batch_size: 128, imputation_samples: 5}
  Mulfact-IPS: {embedding_size: 256, train_batch_size: 128}
  VAE-iVAE: {embedding_size: 256, train_batch_size: 128}
  LCDR: {embedding_size: 256, train_batch_size: 128}
