load_col: # Postcodes and titles are close to one value per row, so they say nothing about anyone else.
  inter: [user_id, item_id, rating]
  user: [user_id, age, gender, occupation]
  item: [item_id, release_year, class]
