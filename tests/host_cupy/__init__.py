"""A stand-in for the part of CuPy that lowdim uses, so that the GPU path runs without a GPU.

It is as strict as CuPy about mixing host and device arrays, and stricter about kernels' arguments.
It knows nothing of a real GPU's speed, limits or rounding.
"""

from types import SimpleNamespace

import numpy as np

from host_cupy.arrays import DeviceArray, on_device
from host_cupy.kernels import RawKernel

__all__ = ["RawKernel"]

bool_, int32, int64, float32, float64 = np.bool_, np.int32, np.int64, np.float32, np.float64

arange, full, zeros = map(on_device, [np.arange, np.full, np.zeros])
argsort = on_device(lambda values: np.argsort(values, kind="stable"))
ascontiguousarray, concatenate = map(on_device, [np.ascontiguousarray, np.concatenate])
searchsorted = on_device(np.searchsorted)


def asarray(values):
    return DeviceArray(np.array(values))


def empty(shape, dtype):
    """Filled with NaN or −1, so that reading what was never written shows."""
    values = np.empty(shape, dtype)
    values.view(np.uint8).fill(0xFF)
    return DeviceArray(values)


class OutOfMemoryError(MemoryError):
    pass


_pool = SimpleNamespace(free_bytes=lambda: 0, free_all_blocks=lambda: None)


def get_default_memory_pool():
    return _pool


cuda = SimpleNamespace(
    runtime=SimpleNamespace(getDeviceCount=lambda: 1, memGetInfo=lambda: (8 << 30, 8 << 30)),
    memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
    get_current_stream=lambda: SimpleNamespace(synchronize=lambda: None),
)
