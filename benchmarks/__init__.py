"""Speed beside stock RecBole and implicit. Run ``python -m benchmarks --help``."""
