schema: methods:RDDRSettings
class: rd_dr:RDDR
information: propensities
parts: [adam, factors, propensity, imputation, adversary]
settings:
  sensitivity: 3
