"""Keeping the kernels fed: tables that start on a cache line, and lines fetched ahead of need."""

from collections.abc import Callable
from math import prod
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

_Number = TypeVar("_Number", bound=np.generic)
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type[_Number]) -> NDArray[_Number]:
    """Zeros that no vector load has to read across two cache lines."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def _fetch_ahead(_typing_context: Any, table: Any, line: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array = context.make_array(table)(context, builder, arguments[0])
        zero, step = (context.get_constant(types.intp, n) for n in (0, _CACHE_LINE))
        length = builder.extract_value(array.strides, 0)
        offset = builder.mul(length, context.cast(builder, arguments[1], line, types.intp))
        start = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        with cgutils.for_range_slice(builder, zero, length, step) as (byte, _):
            # For reading, to be kept in every level of the cache, as data.
            builder.call(prefetch, [builder.gep(start, [byte]), flag(0), flag(3), flag(1)])

    return types.void(table, line), emit


# In a kernel, `fetch_ahead(table, line)` starts loading `table[line]` and changes nothing. Sorted
# rows read their weights in no order, and at a million rows the waiting would double the time.
fetch_ahead: Callable[[NDArray[Any], int], None] = intrinsic(_fetch_ahead)
