"""TEMPORARY"""

from metaeval.stats.bootstrap import estimate_votes as estimate_votes  # TEMPORARY
from metaeval.stats.bootstrap import vote_sample as vote_sample  # TEMPORARY
