"""TEMPORARY"""

from metaeval.metrics.specs.parsing import anchor_spec as anchor_spec  # TEMPORARY
from metaeval.metrics.specs.parsing import as_metric as as_metric  # TEMPORARY
from metaeval.metrics.specs.parsing import parse_spec as parse_spec  # TEMPORARY
from metaeval.metrics.specs.parsing import split_label as split_label  # TEMPORARY
from metaeval.metrics.specs.parsing import takes_option as takes_option  # TEMPORARY
