"""TEMPORARY"""

from metaeval.metrics.base import require_extra as require_extra  # TEMPORARY
