"""TEMPORARY"""

from metaeval.data.catalogue.registry import describe_catalogue as describe_catalogue  # TEMPORARY
from metaeval.data.catalogue.registry import describe_entry as describe_entry  # TEMPORARY
