from metaeval.data.sources import split_source as split_source  # TEMPORARY
