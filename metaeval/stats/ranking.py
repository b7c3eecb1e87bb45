"""TEMPORARY"""

from metaeval.stats.estimates import first_place as first_place  # TEMPORARY
from metaeval.stats.significance import adjust_p as adjust_p  # TEMPORARY
