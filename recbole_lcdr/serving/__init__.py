"""Saved models: they stand alone, without RecBole or the data."""
