"""TEMPORARY"""

from metaeval.stats.sample import DIGITS as DIGITS  # TEMPORARY
from metaeval.stats.sample import NOISE as NOISE  # TEMPORARY
from metaeval.stats.sample import TOLERANCE as TOLERANCE  # TEMPORARY
from metaeval.stats.sample import clear_residue as clear_residue  # TEMPORARY
from metaeval.stats.sample import opens_tie as opens_tie  # TEMPORARY
from metaeval.stats.sample import rank_ties as rank_ties  # TEMPORARY
from metaeval.stats.sample import snap_ties as snap_ties  # TEMPORARY
