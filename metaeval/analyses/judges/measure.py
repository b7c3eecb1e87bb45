from metaeval.analyses.judges import JUDGES as JUDGES  # TEMPORARY
