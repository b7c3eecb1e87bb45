from metaeval.data.layout.ratings import code_among as code_among  # TEMPORARY
from metaeval.data.layout.ratings import possible_codes as possible_codes  # TEMPORARY
