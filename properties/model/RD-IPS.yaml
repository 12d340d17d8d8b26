schema: methods:RDIPSSettings
class: rd_ips:RDIPS
information: propensities
parts: [adam, factors, propensity, adversary]
