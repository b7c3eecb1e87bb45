"""TEMPORARY"""

from metaeval.stats.raters import noise_ceilings as noise_ceilings  # TEMPORARY
from metaeval.stats.significance import standardised as standardised  # TEMPORARY
from metaeval.stats.significance import swap_errors as swap_errors  # TEMPORARY
