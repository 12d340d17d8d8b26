schema: methods:MFWFSettings
class: mf_wf:MFWF
information: features
parts: [adam, factors]
settings:
  feature_size: 32
