"""Where each metric parts from the ratings, and why."""
