"""The one way in which lowdim compiles a kernel."""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event, serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache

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


class _CheckedCode(CompileResultCacheImpl):  # type: ignore[misc]
    """Stores a checksum, since Numba would run damaged machine code as it finds it."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        code = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(code), code

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, code = stored
        return (
            super().rebuild(context, pickle.loads(code)) if zlib.crc32(code) == checksum else None
        )


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so no fault of it may stop a run."""

    _impl_class = _CheckedCode

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk, or another user's files.
            try:
                super().save_overload(signature, compiled)
            except OSError:
                raise
            except Exception:  # The index is damaged, so start a new one.
                self.flush()
                super().save_overload(signature, compiled)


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
    compiled = njit(**_OPTIONS)(function)
    # Raised where neither the package's folder nor the user's cache can be written.
    with suppress(RuntimeError):
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a part of a kernel into its callers. Python cannot call it."""
    return cast(Function, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
