"""Decides what the verdict says. `metaeval.wording` puts each decision into words."""
