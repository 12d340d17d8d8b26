models: []
search_grid: false
