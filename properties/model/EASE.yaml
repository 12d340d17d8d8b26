schema: plus:EASESettings
class: ease:EASE
information: log
settings:
  reg_weight: ~
search_space:
  reg_weight: [1.0, 10.0, 50.0, 250.0, 1000.0]
