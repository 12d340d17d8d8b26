categorical_columns: []
skip_columns: []
