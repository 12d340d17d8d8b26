# How to read the studies, searches and checkpoints of release 0.1.0, which do not say which version made them.

# These score today as they did then, so new runs may join their old ones.
unchanged_models: [MF, IPS]

# Defaults that have changed since. Old work that has one of these values is taken to have left it to the default.
former_defaults: {}
