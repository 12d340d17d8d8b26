schema: methods:MFSettings
class: mf:MF
parts: [adam, factors]
