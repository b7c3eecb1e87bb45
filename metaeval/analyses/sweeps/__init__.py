"""Agreement at each value of an option."""
