"""TEMPORARY"""

from metaeval.stats.regression import FEWEST_FOR_A_SLOPE as FEWEST_FOR_A_SLOPE  # TEMPORARY
from metaeval.stats.regression import Bounds as Bounds  # TEMPORARY
from metaeval.stats.regression import MeanEstimate as MeanEstimate  # TEMPORARY
from metaeval.stats.regression import estimate_mean as estimate_mean  # TEMPORARY
