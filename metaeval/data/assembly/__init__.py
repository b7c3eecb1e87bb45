"""Tables to a `Dataset`: which column is what, which rows are one candidate, and joins."""
