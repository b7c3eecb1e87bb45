"""The user's own code as a metric."""

from metaeval.metrics.plugins.function import Plugin, metric

__all__ = ["Plugin", "metric"]
