schema: methods:RDDRSettings
class: rd_dr:RDDR
parts: [adam, factors, propensity, imputation, adversary]
settings:
  sensitivity: 3
