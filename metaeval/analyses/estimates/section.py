from metaeval.analyses.estimates import ESTIMATES as ESTIMATES  # TEMPORARY
