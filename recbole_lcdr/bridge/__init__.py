"""RecBole's classes as this project needs them."""
