"""The configuration of a study, and one run from start to end."""
