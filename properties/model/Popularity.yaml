class: popularity:Popularity
