"""How well each metric agrees with the ratings, and whether one really beats another."""
