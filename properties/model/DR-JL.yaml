schema: methods:DRSettings
class: dr_jl:DRJL
information: propensities
parts: [adam, factors, propensity, imputation]
