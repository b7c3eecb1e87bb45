"""TEMPORARY"""

from metaeval.data.catalogue import stsb as stsb  # TEMPORARY
