"""TEMPORARY"""

from metaeval.stats.names import COEFFICIENTS as COEFFICIENTS  # TEMPORARY
