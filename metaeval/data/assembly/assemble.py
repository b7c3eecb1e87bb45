def assemble(name, tables, options):  # TEMPORARY
    from metaeval.data.load import _load_tables

    return _load_tables(name, tables, options)
