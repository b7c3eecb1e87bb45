"""TEMPORARY"""

from metaeval.data.cells import MISSING as MISSING  # TEMPORARY
from metaeval.data.cells import is_missing as is_missing  # TEMPORARY
from metaeval.data.cells import is_number as is_number  # TEMPORARY
from metaeval.data.cells import parse_number as parse_number  # TEMPORARY
from metaeval.data.cells import to_numbers as to_numbers  # TEMPORARY
