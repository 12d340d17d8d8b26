settings:
  randomized_share: 0.75
