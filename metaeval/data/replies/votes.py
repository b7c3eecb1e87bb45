from metaeval.data.dataset import read_votes as read_votes  # TEMPORARY
from metaeval.data.layout.votes import separate_pairs as separate_pairs  # TEMPORARY
