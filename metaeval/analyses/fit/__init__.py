"""A metric fitted to the ratings, and whether it beats the best single one."""
