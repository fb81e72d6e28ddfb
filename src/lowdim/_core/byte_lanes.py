"""Dot products of bytes for sixteen rows at once, which x86 does four times as fast as float32.

Sums are 16-bit and wrap around, so a dot product is exact whenever its true value fits 16 bits.
"""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from lowdim._core.lanes import FLOATS, LANES, LANES_TYPE, broadcast, instruction, pointer, shuffle

COLUMNS_AT_ONCE = 4

_INT16, _INT32 = ir.IntType(16), ir.IntType(32)
_BYTES = ir.VectorType(ir.IntType(8), COLUMNS_AT_ONCE * LANES)
# Two sums to a row. They travel as `Lanes`, which have as many bits.
_SUMS = ir.VectorType(_INT16, 2 * LANES)
# PMADDUBSW, by the feature that has it: its width in bytes, and its name in LLVM. It is called by
# name, since LLVM finds it in plain arithmetic for some processors and not for others.
_MULTIPLY_ADDS = {
    "+avx512bw": (64, "llvm.x86.avx512.pmaddubs.w.512"),
    "+avx2": (32, "llvm.x86.avx2.pmadd.ub.sw"),
    "+ssse3": (16, "llvm.x86.ssse3.pmadd.ub.sw.128"),
}


@cache
def multiply_adds() -> list[tuple[int, str]]:
    """Those of the processor that Numba compiles for, widest first. With none, use floats."""
    *_, features = cpu_target.target_context.codegen().magic_tuple()
    return [_MULTIPLY_ADDS[name] for name in _MULTIPLY_ADDS if name in features.split(",")]


def _pair_products(builder: Any, unsigned: Any, signed: Any) -> Any:
    """The sums of neighbouring products, in as many instructions as the vectors need."""
    width, name = multiply_adds()[0]
    count = unsigned.type.count
    if count == width:
        signature = ir.FunctionType(ir.VectorType(_INT16, count // 2), [unsigned.type] * 2)
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(function, [unsigned, signed])
    low, high = (
        _pair_products(builder, *(shuffle(builder, v, v, [*half]) for v in (unsigned, signed)))
        for half in (range(count // 2), range(count // 2, count))
    )
    return shuffle(builder, low, high, [*range(count // 2)])


@instruction
def add_products(_: Any, sums: Any, panel: Any, offset: Any, codes: Any, start: Any) -> Any:
    """Add to each row's `sums` its four unsigned bytes in `panel` times four signed `codes`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = builder.load(pointer(context, builder, panel, values[1], values[2], _BYTES), align=1)
        word = builder.load(pointer(context, builder, codes, values[3], values[4], _INT32), align=1)
        query = builder.bitcast(broadcast(builder, word), _BYTES)
        added = builder.add(builder.bitcast(values[0], _SUMS), _pair_products(builder, rows, query))
        return builder.bitcast(added, FLOATS)

    return LANES_TYPE(LANES_TYPE, panel, types.intp, codes, types.intp), emit


@instruction
def dot_products(_: Any, sums: Any, excess: Any) -> Any:
    """Each row's two `sums` together, less `excess`, as floats."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = ir.VectorType(_INT32, LANES)
        halves, half = builder.bitcast(values[0], words), words([16] * LANES)
        lower = builder.sub(halves, broadcast(builder, values[1]))
        upper = builder.add(halves, builder.shl(lower, half))
        return builder.sitofp(builder.ashr(upper, half), FLOATS)

    return LANES_TYPE(LANES_TYPE, types.int32), emit
