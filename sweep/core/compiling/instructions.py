"""The machine instructions of the module `lanes`, written with Numba's extension interface.

Each function here emits LLVM code for the function of the same name there, which says what it
means. LLVM maps the eight lanes onto whatever vector registers the processor has.
"""

import inspect
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8
_DOUBLE, _BYTE, _LANE, _WHOLE = ir.DoubleType(), ir.IntType(8), ir.IntType(32), ir.IntType(64)
_VECTOR, _MASK = ir.VectorType(_DOUBLE, LANES), ir.VectorType(ir.IntType(1), LANES)
#: Lanes are combined across these distances. In this order, narrow registers shuffle least.
_DISTANCES = (4, 1, 2)

Function = TypeVar("Function", bound=Callable[..., Any])
Builder: TypeAlias = ir.IRBuilder
Value: TypeAlias = ir.Value


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: LanesType) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


lanes_type = LanesType()


class Array(NamedTuple):
    """A C-contiguous array, as the emitted code holds it."""

    data: Value
    shape: list[Value]


def built_from(
    emit: Callable[..., Value], returns: Any = lanes_type
) -> Callable[[Function], Function]:
    """In compiled code, let `emit` stand for the decorated function.

    `emit` gets a builder, and an `Array` for each array, a list for each tuple, and eight lanes
    for each float.
    """

    def register(function: Function) -> Function:
        def result_type(*arguments: Any) -> Any:
            arrays = [each for each in arguments if isinstance(each, types.Array)]
            return returns if all(array.layout == "C" for array in arrays) else None

        _register(function, emit, result_type, [types.VarArg(types.Any)])
        return function

    return register


def _register(
    function: Callable[..., Any],
    emit: Callable[..., Value],
    result_type: Callable[..., Any],
    accepted: list[Any],
) -> None:
    result_type.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda context: result_type)

    @lower_builtin(function, *accepted)  # type: ignore[untyped-decorator]
    def lower(context: Any, builder: Builder, signature: Any, values: list[Value]) -> Value:
        typed = zip(signature.args, values, strict=True)
        result = emit(builder, *(_unpack(context, builder, *each) for each in typed))
        return context.get_dummy_value() if signature.return_type is types.none else result


def _unpack(context: Any, builder: Builder, kind: Any, value: Value) -> Any:
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        return Array(array.data, cgutils.unpack_tuple(builder, array.shape))
    if isinstance(kind, types.Tuple | types.UniTuple):
        parts = zip(kind.types, cgutils.unpack_tuple(builder, value), strict=True)
        return [_unpack(context, builder, *each) for each in parts]
    if isinstance(kind, types.Integer):
        return context.cast(builder, value, kind, types.int64)
    return _repeat(builder, value) if isinstance(kind, types.Float) else value


def _repeat(builder: Builder, value: Value) -> Value:
    vector = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(vector, value, _LANE(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _shuffle(builder: Builder, left: Value, right: Value, order: list[int]) -> Value:
    return builder.shuffle_vector(left, right, ir.VectorType(_LANE, len(order))(order))


def _call(builder: Builder, name: str, returns: ir.Type, *arguments: Value) -> Value:
    kind = ir.FunctionType(returns, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _locate(builder: Builder, array: Array, index: Value | list[Value]) -> tuple[Value, Value]:
    """The address of an entry, and how many entries its row has from there on."""
    indices, shape, offset = index, array.shape, _WHOLE(0)
    if not isinstance(index, list):
        indices, shape = [index], [reduce(builder.mul, shape)]
    for size, position in zip(shape, indices, strict=True):
        offset = builder.add(builder.mul(offset, size), position)
    address = builder.bitcast(builder.gep(array.data, [offset]), _VECTOR.as_pointer())
    return address, builder.sub(shape[-1], indices[-1])


def _first_lanes(builder: Builder, count: Value) -> Value:
    numbers = ir.VectorType(_WHOLE, LANES)(list(range(LANES)))
    return builder.icmp_signed("<", numbers, _repeat(builder, count))


def _whole_or_cut(builder: Builder, left: Value) -> Any:
    """Two branches. Masks are slow on some processors, so only the end of a row gets one."""
    return builder.if_else(builder.icmp_signed(">=", left, _WHOLE(LANES)), likely=True)


def load_padded(builder: Builder, array: Array, index: Value) -> Value:
    return builder.load(_locate(builder, array, index)[0], align=8)


def store_padded(builder: Builder, array: Array, index: Value, lanes: Value) -> None:
    builder.store(lanes, _locate(builder, array, index)[0], align=8)


def add_padded(builder: Builder, array: Array, index: Value, lanes: Value) -> None:
    store_padded(builder, array, index, builder.fadd(load_padded(builder, array, index), lanes))


def load(builder: Builder, array: Array, index: Value, beyond: Value) -> Value:
    address, left = _locate(builder, array, index)
    result = cgutils.alloca_once(builder, _VECTOR)
    with _whole_or_cut(builder, left) as (whole, cut):
        with whole:
            builder.store(builder.load(address, align=8), result)
        with cut:
            masked = (address, _LANE(8), _first_lanes(builder, left), beyond)
            builder.store(_call(builder, "llvm.masked.load.v8f64.p0", _VECTOR, *masked), result)
    return builder.load(result)


def store(builder: Builder, array: Array, index: Value, lanes: Value) -> None:
    address, left = _locate(builder, array, index)
    with _whole_or_cut(builder, left) as (whole, cut):
        with whole:
            builder.store(lanes, address, align=8)
        with cut, builder.if_then(builder.icmp_signed(">", left, _WHOLE(0))):
            _store_some(builder, builder.bitcast(address, _DOUBLE.as_pointer()), lanes, left)


def _store_some(builder: Builder, address: Value, lanes: Value, count: Value) -> None:
    """Fewer than eight lanes, by fours, twos and ones. A store with a mask can be far slower."""
    for size in (4, 2, 1):
        low = _shuffle(builder, lanes, lanes, list(range(size)))
        high = _shuffle(builder, lanes, lanes, list(range(size, 2 * size)))
        stored = builder.and_(count, _WHOLE(size))
        is_stored = builder.icmp_signed(">", stored, _WHOLE(0))
        with builder.if_then(is_stored):
            builder.store(low, builder.bitcast(address, low.type.as_pointer()), align=8)
        lanes, address = builder.select(is_stored, high, low), builder.gep(address, [stored])


def _targets(builder: Builder, vector: Array, places: Array, first: Value) -> list[Value]:
    indices = [builder.add(first, _WHOLE(lane)) for lane in range(LANES)]
    chosen = [builder.load(builder.gep(places.data, [index])) for index in indices]
    return [builder.gep(vector.data, [place]) for place in chosen]


def gather(builder: Builder, vector: Array, places: Array, first: Value) -> Value:
    result = _VECTOR(ir.Undefined)
    for lane, target in enumerate(_targets(builder, vector, places, first)):
        result = builder.insert_element(result, builder.load(target), _LANE(lane))
    return result


def scatter(builder: Builder, vector: Array, places: Array, first: Value, lanes: Value) -> None:
    for lane, target in enumerate(_targets(builder, vector, places, first)):
        builder.store(builder.extract_element(lanes, _LANE(lane)), target)


def repeated(builder: Builder, lanes: Value) -> Value:
    return lanes


def add_product(builder: Builder, total: Value, left: Value, right: Value) -> Value:
    return _call(builder, "llvm.fmuladd.v8f64", _VECTOR, left, right, total)


def _compare(builder: Builder, relation: str, left: Value, right: Value) -> Value:
    return builder.zext(builder.bitcast(builder.fcmp_ordered(relation, left, right), _BYTE), _WHOLE)


def above(builder: Builder, left: Value, right: Value) -> Value:
    return _compare(builder, ">", left, right)


def at_least(builder: Builder, left: Value, right: Value) -> Value:
    return _compare(builder, ">=", left, right)


def where(builder: Builder, bits: Value, chosen: Value, otherwise: Value) -> Value:
    return builder.select(builder.bitcast(builder.trunc(bits, _BYTE), _MASK), chosen, otherwise)


def greater(builder: Builder, left: Value, right: Value) -> Value:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def lesser(builder: Builder, left: Value, right: Value) -> Value:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _exchange(builder: Builder, left: Value, right: Value, distance: int) -> list[Value]:
    """Exchange lane l + distance of `left` with lane l of `right`, where l lacks that bit."""
    kept = [lane + (LANES - distance) * bool(lane & distance) for lane in range(LANES)]
    orders = kept, [lane + distance for lane in kept]
    return [_shuffle(builder, left, right, order) for order in orders]


def totals(builder: Builder, vector: Array, first: Value) -> Value:
    places = [builder.add(first, _WHOLE(LANES * row)) for row in range(LANES)]
    sums = {row: load_padded(builder, vector, place) for row, place in enumerate(places)}
    for distance in _DISTANCES:
        sums = {
            place: builder.fadd(*_exchange(builder, sums[place], sums[place + distance], distance))
            for place in sums
            if not place & distance
        }
    return sums[0]


def transpose(builder: Builder, vector: Array, upper: Value, lower: Value) -> None:
    offsets = [_WHOLE(LANES * row) for row in range(LANES // 2)]
    places = [builder.add(first, offset) for first in (upper, lower) for offset in offsets]
    rows = [load_padded(builder, vector, place) for place in places]
    for distance in _DISTANCES:
        for row in range(LANES):
            if not row & distance:
                other = row + distance
                rows[row], rows[other] = _exchange(builder, rows[row], rows[other], distance)
    for place, lanes in zip(places, rows, strict=True):
        store_padded(builder, vector, place, lanes)


def total(builder: Builder, lanes: Value) -> Value:
    for distance in _DISTANCES:
        partners = [lane ^ distance for lane in range(LANES)]
        lanes = builder.fadd(lanes, _shuffle(builder, lanes, lanes, partners))
    return builder.extract_element(lanes, _LANE(0))


def count_bits(builder: Builder, bits: Value) -> Value:
    return builder.ctpop(bits)


def lowest_bit(builder: Builder, bits: Value) -> Value:
    return builder.cttz(bits, ir.IntType(1)(0))


def _register_operator(function: Callable[..., Any], emit: Callable[..., Value]) -> None:
    """Let an operator take lanes, with a float for one of two operands."""

    def result_type(*operands: Any) -> Any:
        known = lanes_type in operands and set(operands) <= {lanes_type, types.float64}
        return lanes_type if known else None

    if len(inspect.signature(function).parameters) == 1:
        _register(function, emit, result_type, [LanesType])
    else:
        for operands in ([LanesType] * 2, [LanesType, types.Float], [types.Float, LanesType]):
            _register(function, emit, result_type, operands)


_OPERATORS: dict[Callable[..., Any], Callable[..., Value]] = {
    operator.add: Builder.fadd,
    operator.sub: Builder.fsub,
    operator.mul: Builder.fmul,
    operator.truediv: Builder.fdiv,
    operator.neg: Builder.fneg,
    abs: lambda builder, lanes: _call(builder, "llvm.fabs.v8f64", _VECTOR, lanes),
}
for _operator, _emit in _OPERATORS.items():
    _register_operator(_operator, _emit)
