"""The one way in which lowdim compiles a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math freedom but the two that assume no infinity or NaN: searches use infinity.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The kernel runs without the GIL.

    Kernels run on lowdim's own threads and not under `parallel=True`, which compiles slowly and
    is unsafe in threads and after a fork.
    """
    compiler = njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Function, compiler(function))
