from metaeval.data.layout.assemble import assemble as assemble  # TEMPORARY
