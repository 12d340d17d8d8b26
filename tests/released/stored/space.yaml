learning_rate: [0.03, 0.001]
