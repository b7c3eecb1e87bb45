"""Judges: metrics that answer on the raters' own scale, measured as a rater would be."""
