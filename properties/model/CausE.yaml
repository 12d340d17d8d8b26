schema: methods:CausESettings
class: cause:CausE
information: randomized
parts: [adam, factors, randomized]
settings:
  discrepancy_weight: 10.0
search_space:
  discrepancy_weight: [1.0, 10.0, 100.0]
