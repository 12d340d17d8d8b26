settings:
  sensitivity: 2
  adversary_interval: 3
  adversary_learning_rate: 0.01
search_space:
  sensitivity: [2, 4, 8, 16]
  adversary_interval: [3, 5, 7]
  adversary_learning_rate: [1.0e-2, 1.0e-3]
