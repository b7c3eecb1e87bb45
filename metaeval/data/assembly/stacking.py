from metaeval.data.layout.stacking import file_labels as file_labels  # TEMPORARY
