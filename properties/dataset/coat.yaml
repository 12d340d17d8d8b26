alignment_weight: 0.9
