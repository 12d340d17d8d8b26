# What our models add to a data set's defaults within RecBole's own pipeline, which loads no features unless asked.
ml-100k:
  load_col:
    inter: [user_id, item_id, rating, timestamp]
    user: [user_id, age, gender, occupation]
    item: [item_id, release_year, class]
