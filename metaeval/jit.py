"""The one way in which a kernel is compiled."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar, cast

import numba
from numba.extending import register_jitable

_P = ParamSpec("_P")
_R = TypeVar("_R")


def kernel(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile on first use, release the GIL, and keep the machine code for later runs.

    Division follows NumPy (x / 0 is inf or NaN), which also lets loops vectorise. Kernels that
    call each other belong in one file: numba's cache misses edits across files.
    """
    # No kernel is passed to another as a value, which is what the C wrapper is compiled for.
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        compiled = jit(cache=True)
    except RuntimeError:  # numba found no folder that it can write to.
        compiled = jit()
    return cast(Callable[_P, _R], compiled)


def subroutine(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """A function that only kernels call, which is quicker to compile than a kernel.

    It has no entry for Python and no cache of its own, and a constant argument makes no new copy.
    """
    compiled = register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function)
    return cast(Callable[_P, _R], compiled)
