"""The array types that the layers pass around, and two helpers that they share."""

from math import prod
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Int32s = NDArray[np.int32]
Bools = NDArray[np.bool_]
# How often each unit was drawn.
Counts = NDArray[np.uint16]

_Number = TypeVar("_Number", bound=np.generic)
CACHE_LINE = 64


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Divide, with NaN where the divisor is not positive."""
    quotient: Floats = np.divide(top, np.where(np.greater(bottom, 0), bottom, np.nan))
    return quotient


def aligned_zeros(shape: tuple[int, ...], dtype: type[_Number]) -> NDArray[_Number]:
    """Zeros that no vector load has to read across two cache lines."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)
