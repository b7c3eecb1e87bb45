"""TEMPORARY"""

from metaeval.metrics.plugins.loading import ENTRY_POINT_GROUP as ENTRY_POINT_GROUP  # TEMPORARY
from metaeval.metrics.plugins.loading import FILE_MODULE_PREFIX as FILE_MODULE_PREFIX  # TEMPORARY
from metaeval.metrics.plugins.loading import FileFunction as FileFunction  # TEMPORARY
from metaeval.metrics.plugins.loading import describe_failure as describe_failure  # TEMPORARY
from metaeval.metrics.plugins.loading import installed_metrics as installed_metrics  # TEMPORARY
from metaeval.metrics.plugins.loading import load_target as load_target  # TEMPORARY
