from metaeval.data.dataset import change_protocol as change_protocol  # TEMPORARY
from metaeval.data.layout.filter import keep_candidates as keep_candidates  # TEMPORARY
