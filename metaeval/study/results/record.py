from metaeval.study.results.manifest import record_of as record_of  # TEMPORARY
