"""The user's own code as a metric."""

from metaeval.metrics.plugins.declaration import metric
from metaeval.metrics.plugins.function import Plugin

__all__ = ["Plugin", "metric"]
