"""The way to the GPU: CuPy, its failures in plain words, and kernels from .cu files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lowdim._core.errors import InputError, import_extra

# A CuPy array. CuPy is optional, so its types cannot be named.
DeviceArray: TypeAlias = Any

_THREADS_PER_BLOCK = 128
_SCALARS = {int: np.int64, bool: np.int64, float: np.float32}
_USE_CPU = 'use device="cpu" (--device cpu)'
_MEMORY_CURES = f"Free some, fit on a sample of the rows and transform the rest, or {_USE_CPU}."


def cupy() -> Any:
    """The CuPy module, imported at first use."""
    # CUDA 12's extra would downgrade a PyTorch or clash with a RAPIDS that is built for 13.
    older = ' for CUDA 13, or ".[cuda]" for CUDA 12. Match any PyTorch or RAPIDS that you have.'
    return import_extra("cupy", extra="cuda13", purpose="Running on a GPU", otherwise=older)


def require_gpu() -> None:
    """Say whether it is CuPy or the GPU that is missing."""
    runtime = cupy().cuda.runtime
    try:
        reason = None if runtime.getDeviceCount() else "no device is visible"
    except RuntimeError as error:
        reason = str(error)
    if reason:
        raise InputError(
            f"No NVIDIA GPU can be used ({reason}). "
            f"Check the driver with nvidia-smi, or {_USE_CPU}."
        )


def unsupported(what: str) -> InputError:
    """The error for something that only the CPU can do."""
    return InputError(f"On a GPU, lowdim does not take {what}. For that, {_USE_CPU}.")


@contextmanager
def gpu_memory(needed: int, purpose: str) -> Iterator[None]:
    """Refuse work that cannot fit before it starts, and explain if memory runs out anyway.

    Afterwards CuPy's pool is handed back, so hold no device array in the frame that uses this.
    """
    cp = cupy()
    free = cp.cuda.runtime.memGetInfo()[0] + cp.get_default_memory_pool().free_bytes()
    if needed > free:
        raise InputError(
            f"{purpose} needs about {needed / 1e9:,.1f} GB of GPU memory, "
            f"and {free / 1e9:,.1f} GB are free. {_MEMORY_CURES}"
        )
    try:
        yield
    except MemoryError as error:  # CuPy's sort raises the plain one, not its OutOfMemoryError.
        raise InputError(f"{purpose} ran out of GPU memory. {_MEMORY_CURES}") from error
    finally:
        cp.get_default_memory_pool().free_all_blocks()


def wait_for_gpu() -> None:
    """Return when the queued kernels are done."""
    cupy().cuda.get_current_stream().synchronize()


class Kernels:
    """The kernels of the .cu file beside a module, with `constants` defined as macros.

    Each runs once for each of `count` items, and no item waits for another. That leaves no sum to
    the order of threads, and lets a plain loop run the same source on a CPU.

    So a kernel may use no shared memory, barrier or atomic. A new CuPy call must also be added to
    tests/host_cupy.
    """

    def __init__(self, module_file: str, **constants: int) -> None:
        self._path, self._constants = Path(module_file).with_suffix(".cu"), constants

    @property
    def source(self) -> str:
        macros = "".join(f"#define {name} {value}\n" for name, value in self._constants.items())
        files = Path(__file__).with_suffix(".cuh"), self._path
        return macros + "".join(file.read_text(encoding="ascii") for file in files)

    def __call__(self, name: str, count: int, *arguments: Any) -> None:
        """Arrays must be contiguous. Integers arrive as `Index`, and floats as `float`."""
        typed = tuple(_SCALARS[type(a)](a) if type(a) in _SCALARS else a for a in arguments)
        kernel = _load(cupy(), self, name)
        kernel((-(-count // _THREADS_PER_BLOCK),), (_THREADS_PER_BLOCK,), (np.int64(count), *typed))


@cache
def _load(cp: Any, kernels: Kernels, name: str) -> Any:
    # A RawKernel compiles at its first launch on each device, through CuPy's cache on disk.
    return cp.RawKernel(kernels.source, name)
