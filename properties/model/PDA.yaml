schema: methods:PDASettings
class: pda:PDA
information: log
parts: [adam, factors]
settings:
  popularity_exponent: 0.2
search_space:
  popularity_exponent: [0.02, 0.1, 0.2, 0.4]
