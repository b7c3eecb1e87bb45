"""TEMPORARY"""

from metaeval.stats.significance import Swap as Swap  # TEMPORARY
from metaeval.stats.significance import permutation_p as permutation_p  # TEMPORARY
