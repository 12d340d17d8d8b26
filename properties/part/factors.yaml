settings:
  embedding_size: 64
