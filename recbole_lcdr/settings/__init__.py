"""Settings: their types, their defaults and the order in which they override each other. Nothing here imports torch."""
