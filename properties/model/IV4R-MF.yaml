schema: methods:MFSettings
class: iv4r_mf:IV4RMF
parts: [adam, factors]
settings:
  embedding_size: 32
