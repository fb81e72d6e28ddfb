"""The one way in which lowdim compiles a kernel."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    # Every fast-math freedom but the two that assume no infinity or NaN: searches use infinity.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Kernels allocate nothing, so they need not count references, which is slow among threads.
    "_nrt": False,
}


class _CompileLog(event.Listener):  # type: ignore[misc]
    """Logs each miss of the cache, so that the command line can explain the wait."""

    def on_start(self, _: Any) -> None:
        logging.getLogger("lowdim.compile").info("compiling")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileLog())


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The kernel runs without the GIL and cannot allocate.

    Kernels run on lowdim's own threads and not under `parallel=True`, which compiles slowly and
    is unsafe in threads and after a fork.
    """
    return cast(Function, njit(cache=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a part of a kernel into its callers. Python cannot call it."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
