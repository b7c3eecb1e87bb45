"""Metrics for short answers to questions."""
