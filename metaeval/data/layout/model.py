from metaeval.data.decisions import Layout as Layout  # TEMPORARY
