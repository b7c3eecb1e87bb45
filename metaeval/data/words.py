"""TEMPORARY"""

from metaeval.data.cells import YES_OR_NO as YES_OR_NO  # TEMPORARY
from metaeval.data.cells import is_rating_word as is_rating_word  # TEMPORARY
from metaeval.data.cells import stated_votes as stated_votes  # TEMPORARY
from metaeval.data.cells import vote as vote  # TEMPORARY
from metaeval.data.cells import word as word  # TEMPORARY
