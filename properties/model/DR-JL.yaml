schema: methods:DRSettings
class: dr_jl:DRJL
parts: [adam, factors, propensity, imputation]
