"""TEMPORARY"""

from metaeval.stats.raters import rater_exposure as rater_exposure  # TEMPORARY
from metaeval.stats.raters import rater_offsets as rater_offsets  # TEMPORARY
