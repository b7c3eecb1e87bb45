"""TEMPORARY"""

from metaeval.stats.regression import ClusteredRegression as ClusteredRegression  # TEMPORARY
