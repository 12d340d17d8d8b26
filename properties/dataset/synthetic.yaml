presets:
  idcf:
    sim_density: 0.05 # Half of the preset's largest exposure probability.
    sim_popularity_skew: 0.0
