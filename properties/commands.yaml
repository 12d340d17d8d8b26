# Defaults of the commands' own options. An option that is not listed is unset.
shared:
  seeds: 10
  gpus_per_run: 0.25
  significance: 0.05
convert:
  categorical_columns: []
  skip_columns: []
compare:
  models: [MF, LCDR, LCDRPlus]
reproduce:
  models: []
  search_grid: false
tune:
  seeds: 3
  seeds_per_trial: 1
  scheduler: asha
  grace_epochs: 5
recommend:
  k: 10
  spreadsheet_safe: true
