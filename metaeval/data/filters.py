from metaeval.data.layout.filter import filters_of as filters_of  # TEMPORARY
