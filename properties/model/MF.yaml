schema: methods:MFSettings
class: mf:MF
information: log
parts: [adam, factors]
