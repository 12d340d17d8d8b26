schema: methods:RDIPSSettings
class: rd_ips:RDIPS
parts: [adam, factors, propensity, adversary]
