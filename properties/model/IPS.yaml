class: ips:IPS
parts: [adam, factors, propensity]
