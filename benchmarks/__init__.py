"""Speed beside stock RecBole, implicit and irspack. Run ``python -m benchmarks --help``."""
