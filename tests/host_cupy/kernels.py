"""CUDA source built with g++, and run one thread after another."""

import ctypes
import re
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

PRELUDE = """
#include <math.h>
#define __global__
#define __device__
#define __forceinline__ inline
struct float4 { float x, y, z, w; };
static struct { unsigned x; } blockIdx, blockDim, threadIdx;
static float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
static int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
static float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
static float __fdividef(float a, float b) { return a / b; }
#define fminf(a, b) ((a) < (b) ? (a) : (b))
#define fmaxf(a, b) ((a) > (b) ? (a) : (b))
"""
# Threads run last to first, as a kernel that relied on their order would most likely want 0 first.
LAUNCHER = """
extern "C" void launch_{name}(unsigned blocks, unsigned threads, void** given) {{
    blockDim.x = threads;
    for (blockIdx.x = blocks; blockIdx.x--;)
        for (threadIdx.x = threads; threadIdx.x--;) {name}({arguments});
}}
"""
DTYPES = {
    "Index": np.int64,
    "int": np.int32,
    "bool": np.bool_,
    "float": np.float32,
    "float4": np.float32,
    "double": np.float64,
}


def signatures(source):
    """Each kernel's parameter types, such as "float4*"."""
    plain = re.sub(r"const |__restrict__ ", "", source)
    return {
        name: [parameter.split()[0] for parameter in parameters.split(",")]
        for name, parameters in re.findall(r"^KERNEL (\w+)\((.*?)\)", plain, re.M | re.S)
    }


@cache
def build(source):
    launchers = [
        LAUNCHER.format(
            name=name,
            arguments=", ".join(f"*({kind}*)given[{at}]" for at, kind in enumerate(kinds)),
        )
        for name, kinds in signatures(source).items()
    ]
    with TemporaryDirectory() as folder:
        library = str(Path(folder, "kernels.so"))
        command = ["g++", "-O2", "-shared", "-fPIC", "-x", "c++", "-", "-o", library]
        subprocess.run(command, input="".join([PRELUDE, source, *launchers]), text=True, check=True)
        return ctypes.CDLL(library)


def argument(kind, given):
    """What a parameter receives. CuPy checks none of this, and a mismatch there is garbage."""
    if given.dtype != DTYPES[kind.rstrip("*")]:
        raise TypeError(f"A kernel's {kind} was given {given.dtype}.")
    if not kind.endswith("*"):
        return np.array(given)
    if not given.memory.flags.c_contiguous or (kind == "float4*" and given.shape[-1] != 4):
        raise TypeError(f"A kernel's {kind} was given an array of another layout.")
    return np.array(given.memory.ctypes.data, np.uintp)


class RawKernel:
    def __init__(self, code, name):
        self._launch, self._kinds = build(code)[f"launch_{name}"], signatures(code)[name]

    def __call__(self, grid, block, args):
        values = [argument(*pair) for pair in zip(self._kinds, args, strict=True)]
        addresses = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        self._launch(*grid, *block, addresses)
