"""From users' files to checked columns. Nothing here imports torch."""
