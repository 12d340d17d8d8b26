schema: methods:MFSettings
class: iv4r_mf:IV4RMF
information: features
parts: [adam, factors]
settings:
  embedding_size: 32
