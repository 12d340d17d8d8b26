schema: methods:IPSSettings
class: ips:IPS
information: propensities
parts: [adam, factors, propensity]
