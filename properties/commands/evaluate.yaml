baseline: ~
