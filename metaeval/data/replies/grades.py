from metaeval.data.grades import Reader as Reader  # TEMPORARY
from metaeval.data.grades import UnreadableError as UnreadableError  # TEMPORARY
