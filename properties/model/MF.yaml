class: mf:MF
parts: [adam, factors]
