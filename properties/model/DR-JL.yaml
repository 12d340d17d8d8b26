class: dr_jl:DRJL
parts: [adam, factors, propensity, imputation]
