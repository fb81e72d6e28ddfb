"""Functions of each of sixteen lanes."""

from typing import Any

from llvmlite import ir
from numba import types

from lowdim._core.lanes import FLOATS, LANES, LANES_TYPE, broadcast, call, instruction

_WORDS = ir.VectorType(ir.IntType(32), LANES)
_FRACTION_BITS = 23


@instruction
def larger(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values), *values)

    return LANES_TYPE(LANES_TYPE, LANES_TYPE), emit


@instruction
def square_root(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, "llvm.sqrt.v16f32", *values)

    return LANES_TYPE(LANES_TYPE), emit


@instruction
def power(_: Any, base: Any, exponent: Any) -> Any:
    """Of a positive base, within about 1%, if the result is a normal float32.

    A float's bits, read as an integer, are a straight line between the logarithms of powers of
    two. A parabola in the fraction mends that, on the way in and on the way out.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def bent(bits: Any, bend: float) -> Any:
            part = builder.and_(bits, _WORDS([2**_FRACTION_BITS - 1] * LANES))
            part = builder.sitofp(part, FLOATS)
            slope = builder.fmul(part, FLOATS([-bend / 2**_FRACTION_BITS] * LANES))
            return builder.fmul(part, builder.fadd(slope, FLOATS([bend] * LANES)))

        one = _WORDS([127 << _FRACTION_BITS] * LANES)
        bits = builder.sub(builder.bitcast(values[0], _WORDS), one)
        logarithm = builder.fadd(builder.sitofp(bits, FLOATS), bent(bits, 0.3466))
        scaled = builder.fmul(logarithm, broadcast(builder, values[1]))
        bits = builder.fptosi(scaled, _WORDS)
        bits = builder.add(bits, builder.fptosi(bent(bits, -0.3398), _WORDS))
        return builder.bitcast(builder.add(bits, one), FLOATS)

    return LANES_TYPE(LANES_TYPE, types.float32), emit
