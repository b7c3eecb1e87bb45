"""TEMPORARY"""

from metaeval.stats.intervals import PointEstimate
from metaeval.stats.intervals import Range as Range  # TEMPORARY
from metaeval.stats.intervals import interval as interval  # TEMPORARY
from metaeval.stats.intervals import share_quantile as share_quantile  # TEMPORARY
from metaeval.stats.intervals import wilson as wilson  # TEMPORARY
from metaeval.stats.label_agreement import Summed as Summed  # TEMPORARY
from metaeval.stats.label_agreement import bootstrap_sums as bootstrap_sums  # TEMPORARY
from metaeval.stats.label_agreement import indicators as indicators  # TEMPORARY
from metaeval.stats.regression import clustered_variance as clustered_variance  # TEMPORARY

Figure = PointEstimate  # TEMPORARY
