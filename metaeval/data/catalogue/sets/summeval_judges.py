"""TEMPORARY"""

from metaeval.data.catalogue.summeval_judges import ALT_TEST_SOURCE as ALT_TEST_SOURCE  # TEMPORARY
from metaeval.data.catalogue.summeval_judges import JUDGES as JUDGES  # TEMPORARY
from metaeval.data.catalogue.summeval_judges import SUMMEVAL_JUDGES as SUMMEVAL_JUDGES  # TEMPORARY
