from metaeval.data.dataset import scale_of as scale_of  # TEMPORARY
from metaeval.data.grades import Scale as Scale  # TEMPORARY
