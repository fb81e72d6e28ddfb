"""NumPy arrays that behave as if they were on a device."""

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

# NumPy hands a call over to CuPy only if CuPy has that name. Check CuPy before adding one.
FUNCTIONS = {np.arange, np.clip, np.empty_like, np.full_like, np.where}
METHODS = {"all", "any", "astype", "copy", "mean", "reshape", "sum", "transpose"}


def on_device(function):
    """`function`, taking device arrays and scalars only, and returning device arrays."""

    def call(*arguments, **options):
        options = {name: unwrapped(value) for name, value in options.items()}
        return wrapped(function(*unwrapped(arguments), **options))

    return call


def unwrapped(value):
    if isinstance(value, np.ndarray):
        raise TypeError("A host array was mixed with device arrays.")
    if isinstance(value, tuple | list):
        return type(value)(map(unwrapped, value))
    return value.memory if isinstance(value, DeviceArray) else value


def wrapped(value):
    if isinstance(value, tuple):
        return tuple(map(wrapped, value))
    return None if value is None else DeviceArray(np.asarray(value))


class DeviceArray(NDArrayOperatorsMixin):
    reads = 0
    """How often the host has waited for a value."""

    def __init__(self, memory):
        self.memory, self.shape, self.dtype = memory, memory.shape, memory.dtype

    def get(self):
        DeviceArray.reads += 1
        return self.memory.copy()

    def __bool__(self):
        return bool(self.get())

    def __len__(self):
        return len(self.memory)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("A device array cannot become a host array by itself. Use .get().")

    def __array_ufunc__(self, ufunc, method, *arguments, **options):
        return on_device(ufunc)(*arguments, **options) if method == "__call__" else NotImplemented

    def __array_function__(self, function, types, arguments, options):
        if function not in FUNCTIONS:
            return NotImplemented
        return on_device(function)(*arguments, **options)

    def __getitem__(self, key):
        return on_device(self.memory.__getitem__)(key)

    def __setitem__(self, key, values):
        on_device(self.memory.__setitem__)(key, values)

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        return on_device(getattr(self.memory, name))

    @property
    def T(self):
        return self.transpose()
