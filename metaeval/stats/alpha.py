"""TEMPORARY"""

from metaeval.stats.raters import Scale as Scale  # TEMPORARY
from metaeval.stats.raters import krippendorff_alpha as krippendorff_alpha  # TEMPORARY
