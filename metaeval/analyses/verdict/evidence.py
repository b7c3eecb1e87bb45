from metaeval.analyses.legacy import Statement as Statement  # TEMPORARY
