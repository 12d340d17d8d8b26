"""Ranking metrics, statistics and confounder recovery."""
