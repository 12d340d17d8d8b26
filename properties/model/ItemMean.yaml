schema: methods:ItemMeanSettings
class: item_mean:ItemMean
information: randomized
settings:
  mean_smoothing: 10.0
search_space:
  mean_smoothing: [0.3, 1.0, 3.0, 10.0, 30.0, 100.0]
