from metaeval.data.grades import RowCells as RowCells  # TEMPORARY
