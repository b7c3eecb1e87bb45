"""TEMPORARY"""

from metaeval.data.cells import is_distribution as is_distribution  # TEMPORARY
from metaeval.data.cells import parse_list as parse_list  # TEMPORARY
from metaeval.data.cells import split_cell as split_cell  # TEMPORARY
