"""TEMPORARY"""

from metaeval.stats.intervals import fisher_interval as fisher_interval  # TEMPORARY
from metaeval.stats.intervals import fisher_se as fisher_se  # TEMPORARY
from metaeval.stats.intervals import fisher_z as fisher_z  # TEMPORARY
from metaeval.stats.significance import fisher_p as fisher_p  # TEMPORARY
from metaeval.stats.significance import williams_p as williams_p  # TEMPORARY
