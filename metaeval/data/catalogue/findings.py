"""TEMPORARY"""

from metaeval.data.catalogue.registry import FINDING_COLUMNS as FINDING_COLUMNS  # TEMPORARY
from metaeval.data.catalogue.registry import catalogue_findings as catalogue_findings  # TEMPORARY
