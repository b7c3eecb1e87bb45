"""Systems' human scores from a few ratings."""
