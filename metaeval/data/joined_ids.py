def add_joined_ids(tables, inputs):  # TEMPORARY: load.py does this now.
    return tables
