schema: methods:InvPrefSettings
class: invpref:InvPref
information: log
parts: [adam, factors]
settings:
  environments: 4
  invariant_weight: 5.0
  environment_weight: 5.0
  reassign_interval: 2
search_space:
  environments: [2, 3, 4, 5, 6, 7]
  invariant_weight: {uniform: [0.01, 10]}
  environment_weight: {uniform: [0.01, 10]}
  reassign_interval: [1, 2, 3, 4]
