schema: methods:MFWFSettings
class: mf_wf:MFWF
parts: [adam, factors]
settings:
  feature_size: 32
