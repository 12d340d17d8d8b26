seeds: 3
seeds_per_trial: 1
scheduler: asha
grace_epochs: 5
