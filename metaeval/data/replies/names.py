from metaeval.data.column_names import family as family  # TEMPORARY
from metaeval.data.column_names import is_pattern as is_pattern  # TEMPORARY
from metaeval.data.column_names import matching_pattern as matching_pattern  # TEMPORARY
from metaeval.data.column_names import spelt_out as spelt_out  # TEMPORARY
from metaeval.data.column_names import split_name as split_name  # TEMPORARY

matching = matching_pattern  # TEMPORARY
