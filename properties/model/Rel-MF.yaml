schema: methods:RelMFSettings
class: rel_mf:RelMF
information: log
parts: [adam, factors]
settings:
  propensity_exponent: 0.5
search_space:
  propensity_exponent: [0.25, 0.5, 0.75, 1.0]
