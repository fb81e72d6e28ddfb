"""Sixteen float32 values as one Numba value, so that kernels can be vectorised by hand.

The compiler's own vectoriser will not keep a tile of sums in registers, and it gathers slowly.
LLVM splits these vectors into whatever the processor has: one AVX-512 register, two AVX2 or four
NEON. Lanes support + - * / and abs. Offsets count elements from the start of a C-ordered array,
and nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


register_model(_LanesType)(_LanesModel)
LANES_TYPE = _LanesType()


def _define_operator(function: Any, arity: int, emit: Callable[..., Any]) -> None:
    def binary(left: Any, right: Any) -> Any:
        return LANES_TYPE if left == right == LANES_TYPE else None

    def unary(value: Any) -> Any:
        return LANES_TYPE if value == LANES_TYPE else None

    type_callable(function)(lambda context: binary if arity == 2 else unary)
    lower_builtin(function, *[_LanesType] * arity)(
        lambda context, builder, signature, values: emit(builder, *values)
    )


def call(builder: Any, name: str, *values: Any) -> Any:
    signature = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


_define_operator(operator.add, 2, ir.IRBuilder.fadd)
_define_operator(operator.sub, 2, ir.IRBuilder.fsub)
_define_operator(operator.mul, 2, ir.IRBuilder.fmul)
_define_operator(operator.truediv, 2, ir.IRBuilder.fdiv)
_define_operator(abs, 1, lambda builder, value: call(builder, "llvm.fabs.v16f32", value))


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels alone; `define` returns its signature and the code to emit."""
    return intrinsic(define)  # type: ignore[no-any-return]


def pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any, element: Any) -> Any:
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [offset]), element.as_pointer())


def shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INT32, len(picks)), picks)
    return builder.shuffle_vector(first, second, mask)


def broadcast(builder: Any, value: Any) -> Any:
    """A vector with this scalar, of any type, in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT32(0))
    return shuffle(builder, first, first, [0] * LANES)


@instruction
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return broadcast(builder, values[0])

    return LANES_TYPE(types.float32), emit


@instruction
def load(_: Any, array: Any, offset: Any) -> Any:
    """Sixteen consecutive values of a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = pointer(context, builder, array, values[0], values[1], FLOATS)
        return builder.load(address, align=4)

    return LANES_TYPE(array, types.intp), emit


@instruction
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write sixteen consecutive values of a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = pointer(context, builder, array, values[0], values[1], FLOATS)
        builder.store(values[2], address, align=4)

    return types.none(array, types.intp, LANES_TYPE), emit


@instruction
def add_scaled(_: Any, sums: Any, start: Any, factor: Any, array: Any, offset: Any) -> Any:
    """Add `factor` times sixteen values of a float array to sixteen of the float64 `sums`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        wide = ir.VectorType(ir.DoubleType(), LANES)
        given = ir.VectorType(context.get_value_type(array.dtype), LANES)
        terms = builder.load(pointer(context, builder, array, values[3], values[4], given), align=4)
        factors = broadcast(builder, values[2])
        terms = builder.fmul(factors, terms if given == wide else builder.fpext(terms, wide))
        address = pointer(context, builder, sums, values[0], values[1], wide)
        builder.store(builder.fadd(builder.load(address, align=8), terms), address, align=8)

    return types.void(sums, types.intp, types.float64, array, types.intp), emit


@instruction
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start bringing this element into the second cache. It may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = pointer(context, builder, array, values[0], values[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(2), _INT32(1)])

    return types.void(array, types.intp), emit


def _tile_rows(context: Any, builder: Any, grid: Any, values: Any) -> list[Any]:
    array, row, column = values[:3]
    width = builder.extract_value(context.make_array(grid)(context, builder, array).shape, 1)
    starts = [
        builder.add(builder.mul(builder.add(row, _INT64(n)), width), column) for n in range(4)
    ]
    line = ir.VectorType(ir.FloatType(), 4)
    return [pointer(context, builder, grid, array, start, line) for start in starts]


@instruction
def load_tile(_: Any, grid: Any, row: Any, column: Any) -> Any:
    """The four by four values of a 2-D float32 array from this corner on, row by row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, c, d = (
            builder.load(at, align=4) for at in _tile_rows(context, builder, grid, values)
        )
        halves = shuffle(builder, a, b, [*range(8)]), shuffle(builder, c, d, [*range(8)])
        return shuffle(builder, *halves, [*range(LANES)])

    return LANES_TYPE(grid, types.intp, types.intp), emit


@instruction
def store_tile(_: Any, grid: Any, row: Any, column: Any, tile: Any) -> Any:
    """Write what `load_tile` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for line, address in enumerate(_tile_rows(context, builder, grid, values)):
            part = shuffle(builder, values[3], values[3], [*range(4 * line, 4 * line + 4)])
            builder.store(part, address, align=4)

    return types.none(grid, types.intp, types.intp, LANES_TYPE), emit


@instruction
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, rounded the same way wherever it is used."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, "llvm.fmuladd.v16f32", *values)

    return LANES_TYPE(LANES_TYPE, LANES_TYPE, LANES_TYPE), emit


@instruction
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, width = values[0], LANES
        while width > 1:
            width //= 2
            halves = [shuffle(builder, sums, sums, [*range(at, at + width)]) for at in (0, width)]
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, _INT32(0))

    return types.float32(LANES_TYPE), emit


@instruction
def at_most(_: Any, left: Any, right: Any) -> Any:
    """An integer whose bit i is set where lane i of `left` is at most that of `right`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *values), ir.IntType(LANES))
        return builder.zext(bits, _INT64)

    return types.int64(LANES_TYPE, LANES_TYPE), emit


@instruction
def one_if_at_most(_: Any, left: Any, right: Any) -> Any:
    """1 in each lane where `left` is at most `right`, and 0 elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one, zero = (ir.Constant(FLOATS, [value] * LANES) for value in (1.0, 0.0))
        return builder.select(builder.fcmp_ordered("<=", *values), one, zero)

    return LANES_TYPE(LANES_TYPE, LANES_TYPE), emit


@instruction
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@instruction
def gather_pairs(_: Any, array: Any, start: Any, offsets: Any, first: Any) -> Any:
    """For sixteen `offsets` from `first` on, the values at `start + offset` and those after them.

    One 64-bit load fetches both of a point's coordinates, which beats two hardware gathers.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # This order of loading lets the final shuffles stay within 128-bit parts of a register.
        order = [lane for lane in range(LANES) if lane % 4 < 2]
        halves = []
        for shift in (0, 2):
            pairs = ir.Constant(ir.VectorType(ir.DoubleType(), LANES // 2), None)
            for slot, lane in enumerate(order):
                at = builder.add(values[3], _INT64(lane + shift))
                offset = builder.load(pointer(context, builder, offsets, values[2], at, _INT32))
                at = builder.add(values[1], builder.zext(offset, _INT64))
                address = pointer(context, builder, array, values[0], at, ir.DoubleType())
                pairs = builder.insert_element(pairs, builder.load(address, align=4), _INT32(slot))
            halves.append(builder.bitcast(pairs, FLOATS))
        picks = [
            4 * (lane // 4) + 2 * (lane % 2) + LANES * (lane % 4 // 2) for lane in range(LANES)
        ]
        coordinates = [
            shuffle(builder, halves[0], halves[1], [pick + second for pick in picks])
            for second in (0, 1)
        ]
        return context.make_tuple(builder, signature.return_type, coordinates)

    return types.UniTuple(LANES_TYPE, 2)(array, types.intp, offsets, types.intp), emit
