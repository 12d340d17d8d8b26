schema: methods:MACRSettings
class: macr:MACR
information: log
parts: [adam, factors]
settings:
  item_loss_weight: 1.0e-3
  user_loss_weight: 1.0e-3
search_space:
  item_loss_weight: [1.0e-5, 1.0e-3, 1.0e-1]
