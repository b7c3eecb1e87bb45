"""What to rate next, and how far to trust a difference in scores."""
