"""From raw files to checked tables, atomic files and a train/validation/test split."""
