schema: methods:DICESettings
class: dice:DICE
information: log
parts: [adam, factors]
settings:
  cause_weight: 0.1
  separation_weight: 0.01
search_space:
  cause_weight: [0.1, 0.5, 1.0]
