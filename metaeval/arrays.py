"""Names for the array types that the layers pass around, and the division that they share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Divide, with NaN where the divisor is not positive."""
    quotient: Floats = np.divide(top, np.where(np.greater(bottom, 0), bottom, np.nan))
    return quotient
