"""Small torch parts that the methods share. Nothing here imports RecBole."""
