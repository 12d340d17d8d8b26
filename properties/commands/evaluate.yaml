baseline: ~
k: ~
