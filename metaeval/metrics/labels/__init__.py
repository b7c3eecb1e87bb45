"""Metrics for outputs that are labels, distributions over labels, or numbers."""
