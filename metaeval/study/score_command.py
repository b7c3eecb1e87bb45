from metaeval.study.score_summary import score_request as score_request  # TEMPORARY
