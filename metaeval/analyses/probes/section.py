from metaeval.analyses.probes import PROBES_PAGE as PROBES_PAGE  # TEMPORARY
