schema: plus:IALSSettings
class: ials:IALS
information: log
settings:
  embedding_size: ~
  reg_weight: ~
  background_weight: ~
  ridge_sweeps: 4
search_space:
  embedding_size: [16, 64, 256]
  reg_weight: [10.0, 25.0, 60.0]
  background_weight: [0.03, 0.1, 0.3, 1.0]
