from metaeval.analyses.suites import SUITE as SUITE  # TEMPORARY
from metaeval.analyses.suites.paper import paper_table as paper_table  # TEMPORARY
from metaeval.analyses.suites.paper import wide_frame as wide_frame  # TEMPORARY
