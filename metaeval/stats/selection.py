"""TEMPORARY"""

from metaeval.stats.significance import concentration_p as concentration_p  # TEMPORARY
from metaeval.stats.significance import difference_p as difference_p  # TEMPORARY
