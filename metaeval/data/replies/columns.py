from metaeval.data.dataset import differs_by_dimension as differs_by_dimension  # TEMPORARY
from metaeval.data.dataset import holds_votes as holds_votes  # TEMPORARY
from metaeval.data.dataset import read_column as read_column  # TEMPORARY
from metaeval.data.dataset import rows_of as rows_of  # TEMPORARY
from metaeval.data.dataset import score_reader as score_reader  # TEMPORARY
