alignment_weight: 0.1
