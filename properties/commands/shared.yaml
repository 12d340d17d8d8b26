# Defaults of the options that several commands have. An option that no file here lists is unset.
overwrite: false
seeds: 10
gpus_per_run: 0.25
significance: 0.05
baseline: MF
encoding: utf-8
skip_incomplete_rows: false
k: 10
spreadsheet_safe: true
