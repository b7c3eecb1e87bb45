"""TEMPORARY"""

from metaeval.metrics.answers.vqa import CONSENSUS_REFERENCES as CONSENSUS_REFERENCES  # TEMPORARY
from metaeval.metrics.answers.vqa import Vqa as Vqa  # TEMPORARY
