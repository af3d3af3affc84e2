"""Splits, tuning, metrics, comparison and the run folder."""
