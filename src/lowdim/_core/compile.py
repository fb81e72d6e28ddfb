"""The one way in which lowdim compiles a kernel."""

import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels take subroutines and constants from any of these.
_KERNEL_SOURCES = (
    "_core/*lane*.py",
    "_neighbors/*.py",
    "_maps/*.py",
    "_umap/*.py",
    "_tsne/*.py",
    "_tsne/forces/*.py",
    "_trees/*.py",
)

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


@cache
def _sources_digest() -> int:
    package = Path(__file__).parents[1]
    files = sorted(file for pattern in _KERNEL_SOURCES for file in package.glob(pattern))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The kernel runs without the GIL and cannot allocate.

    Kernels run on lowdim's own threads and not under `parallel=True`, which compiles slowly and
    is unsafe in threads and after a fork.
    """
    # Numba files a kernel under its name, and notices changes to its own file alone.
    function.__qualname__ += f"_{_sources_digest():08x}"
    try:
        return cast(Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(Function, njit(**_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a part of a kernel into its callers. Python cannot call it."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
