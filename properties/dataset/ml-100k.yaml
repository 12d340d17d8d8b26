unload_col: # Postcodes and titles are close to one value per row, so they say nothing about anyone else.
  user: [zip_code]
  item: [movie_title]
normalize_all: true # As in RecBole's own ml-100k.yaml.
