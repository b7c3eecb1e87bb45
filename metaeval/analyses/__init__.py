"""A dataset and its scores to tidy tables."""
