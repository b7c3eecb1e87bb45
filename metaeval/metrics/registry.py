"""TEMPORARY"""

from metaeval.metrics.specs.parsing import built_in_metrics as built_in_metrics  # TEMPORARY
from metaeval.metrics.specs.parsing import example_of as example_of  # TEMPORARY
