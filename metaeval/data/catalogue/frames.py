"""TEMPORARY"""

from metaeval.data.catalogue.entry import read_json as read_json  # TEMPORARY
from metaeval.data.catalogue.entry import read_tabs as read_tabs  # TEMPORARY
