from metaeval.analyses.estimates import estimate_systems as estimate_systems  # TEMPORARY
