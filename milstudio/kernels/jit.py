"""The decorators by which every kernel is compiled with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums and minima. Kernels never see NaN or infinity: input is checked first.
_FAST_MATH = {"reassoc", "contract", "nsz", "nnan"}
_OPTIONS: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function on its first call, to run without the GIL, and cache it on disk if possible.

    There is no `parallel=True`: without libgomp, two threads in such a kernel abort the process.
    """
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def inner(function: Function) -> Function:
    """Compile a helper that only kernels call. It compiles faster, since it needs no entry from Python."""
    return register_jitable(**_OPTIONS)(function)
