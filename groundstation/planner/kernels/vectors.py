"""Eight numbers as one SIMD value. Numba leaves loops this short scalar, so the operations are spelt out for LLVM.

A leg between two areas is a block of 8 x 8 lengths, by the heading before and after. Extending the shortest flights by
a leg is then a min-plus product of a vector and a block.
"""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, models, register_model

Ir = Any
_LENGTH, _WEIGHT, _LANE = ir.IntType(64), ir.DoubleType(), ir.IntType(32)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lane: Ir) -> None:
        super().__init__(f"eight_{lane}")
        self.lane = lane


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(kind.lane, 8))


_LENGTHS, _WEIGHTS = _Vector(_LENGTH), _Vector(_WEIGHT)


def _operation(result: Any) -> Callable[[Callable[..., Ir]], Any]:
    """Make a function of two IR values callable from kernels. An array arrives as a pointer to its first element."""

    def declare(build: Callable[..., Ir]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Ir:
            operands = [
                context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return build(builder, *operands)

        return intrinsic(lambda _, first, second: (result(first, second), generate))

    return declare


def _pointer(builder: Any, array: Ir, count: int, lane: Ir = _LENGTH) -> Ir:
    return builder.bitcast(array, ir.VectorType(lane, count).as_pointer())


def _read(builder: Any, operand: Ir, count: int = 8, lane: Ir = _LENGTH) -> Ir:
    if isinstance(operand.type, ir.VectorType):
        return operand
    return builder.load(_pointer(builder, operand, count, lane), align=8)


def _pick(builder: Any, vector: Ir, moves: Iterable[int]) -> Ir:
    chosen = list(moves)
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_LANE, len(chosen)), chosen))


def _lesser(builder: Any, first: Ir, second: Ir) -> Ir:
    return builder.select(builder.icmp_signed("<", first, second), first, second)


def _halve(builder: Any, vector: Ir, count: int) -> Ir:
    """The lesser of the two halves, again and again until `count` lanes are left."""
    while (size := vector.type.count) > count:
        vector = _lesser(
            builder, _pick(builder, vector, range(size // 2)), _pick(builder, vector, range(size // 2, size))
        )
    return vector


def _least(builder: Any, vector: Ir) -> Ir:
    return builder.extract_element(_halve(builder, vector, 1), _LANE(0))


@_operation(_LENGTHS)
def forward(builder: Any, before: Ir, block: Ir) -> Ir:
    """The shortest flight to each heading after a leg, from those before it."""
    rows = _pick(builder, _read(builder, before), (lane // 8 for lane in range(64)))
    return _halve(builder, builder.add(rows, _read(builder, block, 64)), 8)


@_operation(_LENGTHS)
def backward(builder: Any, block: Ir, after: Ir) -> Ir:
    """The shortest flight onward from each heading before a leg, from those after it."""
    columns = _pick(builder, _read(builder, after), (lane % 8 for lane in range(64)))
    sums = builder.add(columns, _read(builder, block, 64))
    for size in (64, 32, 16):
        sums = _lesser(builder, _pick(builder, sums, range(0, size, 2)), _pick(builder, sums, range(1, size, 2)))
    return sums


@_operation(types.int64)
def joined(builder: Any, before: Ir, after: Ir) -> Ir:
    """The shortest flight through a stop, on whichever heading."""
    return _least(builder, builder.add(_read(builder, before), _read(builder, after)))


@_operation(types.int64)
def keep(builder: Any, array: Ir, vector: Ir) -> Ir:
    """Store a vector less its least lane. Returns that lane doubled, plus 1 if the array has changed."""
    least = _least(builder, vector)
    rest = builder.sub(vector, _pick(builder, builder.insert_element(vector, least, _LANE(0)), [0] * 8))
    differences = builder.bitcast(builder.icmp_signed("!=", rest, _read(builder, array)), ir.IntType(8))
    builder.store(rest, _pointer(builder, array, 8), align=8)
    changed = builder.zext(builder.icmp_unsigned("!=", differences, ir.IntType(8)(0)), _LENGTH)
    return builder.add(builder.add(least, least), changed)


@_operation(_WEIGHTS)
def times(builder: Any, first: Ir, second: Ir) -> Ir:
    return builder.fmul(_read(builder, first, 8, _WEIGHT), _read(builder, second, 8, _WEIGHT))


@_operation(_WEIGHTS)
def plus(builder: Any, first: Ir, second: Ir) -> Ir:
    return builder.fadd(first, second)


@_operation(types.float64)
def lane_of(builder: Any, vector: Ir, lane: Ir) -> Ir:
    return builder.extract_element(vector, lane)
