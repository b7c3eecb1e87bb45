"""TEMPORARY"""

from metaeval.metrics.specs.describe import describe_metric as describe_metric  # TEMPORARY
from metaeval.metrics.specs.describe import list_metrics as list_metrics  # TEMPORARY
from metaeval.metrics.specs.describe import metrics_page as metrics_page  # TEMPORARY
