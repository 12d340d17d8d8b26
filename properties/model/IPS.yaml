schema: methods:IPSSettings
class: ips:IPS
parts: [adam, factors, propensity]
