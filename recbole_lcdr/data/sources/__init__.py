"""Each module turns one kind of source into the same ``Tables``."""
