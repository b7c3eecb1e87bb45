"""TEMPORARY"""

from metaeval.stats.intervals import error_correlations as error_correlations  # TEMPORARY
from metaeval.stats.intervals import mean_interval as mean_interval  # TEMPORARY
from metaeval.stats.intervals import p_from_interval as p_from_interval  # TEMPORARY
