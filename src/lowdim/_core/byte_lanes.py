"""Dot products of bytes for sixteen rows at once, which x86 does four times as fast as float32.

Sums are 16-bit and wrap around, so a dot product is exact whenever its true value fits 16 bits.
"""

from typing import Any

from llvmlite import ir
from numba import types

from lowdim._core.lanes import FLOATS, LANES, LANES_TYPE, broadcast, instruction, pointer, shuffle

COLUMNS_AT_ONCE = 4

_INT16, _INT32 = ir.IntType(16), ir.IntType(32)
_BYTES = ir.VectorType(ir.IntType(8), COLUMNS_AT_ONCE * LANES)
# Two sums to a row. They travel as `Lanes`, which have as many bits.
_SUMS = ir.VectorType(_INT16, 2 * LANES)


def _alternate(builder: Any, vector: Any, first: int) -> Any:
    return shuffle(builder, vector, vector, [*range(first, vector.type.count, 2)])


@instruction
def add_products(_: Any, sums: Any, panel: Any, offset: Any, codes: Any, start: Any) -> Any:
    """Add to each row's `sums` its four unsigned bytes in `panel` times four signed `codes`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = builder.load(pointer(context, builder, panel, values[1], values[2], _BYTES), align=1)
        word = builder.load(pointer(context, builder, codes, values[3], values[4], _INT32), align=1)
        query = builder.bitcast(broadcast(builder, word), _BYTES)
        # LLVM knows this saturating sum of two products as one instruction, PMADDUBSW.
        wide = ir.VectorType(_INT32, 2 * LANES)
        pairs = builder.add(
            *(
                builder.mul(
                    builder.zext(_alternate(builder, rows, first), wide),
                    builder.sext(_alternate(builder, query, first), wide),
                )
                for first in (0, 1)
            )
        )
        for relation, limit in ((">", -(2**15)), ("<", 2**15 - 1)):
            bound = wide([limit] * wide.count)
            pairs = builder.select(builder.icmp_signed(relation, pairs, bound), pairs, bound)
        added = builder.add(builder.bitcast(values[0], _SUMS), builder.trunc(pairs, _SUMS))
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
