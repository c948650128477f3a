"""The instructions for the operations of lanes.py."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AttributeTemplate, bound_function, infer_getattr
from numba.extending import models, register_model

from edge_tld.tracking import lanes
from edge_tld.tracking.compiler.primitives import I32, call_llvm, check_bounds, primitive
from edge_tld.tracking.lanes import LANES


class Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        self.floats = isinstance(dtype, types.Float)
        self.family = "f" if self.floats else "s" if getattr(dtype, "signed", False) else "u"  # as LLVM names them
        self.suffix = f"v{count}{'f' if self.floats else 'i'}{getattr(dtype, 'bitwidth', 1)}"
        super().__init__(f"Vector({dtype}, {count})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.dtype].get_value_type(), kind.count))


def _pick(builder: Any, places: Iterable[int], one: Any, other: Any = None) -> Any:
    """Lanes by their numbers, which go on from the one into the other."""
    places = list(places)
    return builder.shuffle_vector(one, one if other is None else other, ir.VectorType(I32, len(places))(places))


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        parts = [_pick(builder, range(2 * parts[0].type.count), *parts[at : at + 2]) for at in range(0, len(parts), 2)]
    return parts[0]


def _repeated(builder: Any, value: Any, count: int) -> Any:
    """A number, or fewer lanes, as `count` lanes."""
    if not isinstance(value.type, ir.VectorType):
        value = builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, I32(0))
    return value if value.type.count == count else _pick(builder, (n % value.type.count for n in range(count)), value)


def _converted(context: Any, builder: Any, value: Any, kind: Vector, dtype: Any) -> Any:
    """Between floats and integers it goes by way of 32 bits, which is all that the processors convert."""
    wanted = Vector(dtype, kind.count)
    target = context.get_value_type(wanted)
    if kind.floats != wanted.floats and types.int32 not in (kind.dtype, dtype):
        value, kind = _converted(context, builder, value, kind, types.int32), Vector(types.int32, kind.count)
    if value.type == target:
        return value
    if kind.floats or wanted.floats:
        return (builder.fptosi if kind.floats else builder.sitofp)(value, target)
    if target.element.width < value.type.element.width:
        return builder.trunc(value, target)
    return (builder.sext if kind.family == "s" else builder.zext)(value, target)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Vector

    @bound_function("lanes.astype")
    def resolve_astype(self, kind: Vector, arguments: Any, _keywords: Any) -> Any:
        return Vector(arguments[0].dtype, kind.count)(*arguments)


@lower_builtin("lanes.astype", Vector, types.Any)
def _astype(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _converted(context, builder, arguments[0], signature.args[0], signature.return_type.dtype)


def _counted(dtype: Any, arguments: tuple[Any, ...], count: tuple[Any, ...]) -> Any:
    """The signature of a function whose last argument, if it is given, is a constant count of lanes."""
    if count and not isinstance(count[0], types.IntegerLiteral):
        return None
    return Vector(dtype, count[0].literal_value if count else LANES)(*arguments, *count)


def _address(context: Any, builder: Any, kind: Any, value: Any, start: Any, count: int) -> Any:
    array = context.make_array(kind)(context, builder, value)
    check_bounds(context, builder, array, start, cgutils.intp_t(count))
    items = context.get_value_type(Vector(kind.dtype, count))
    return builder.bitcast(builder.gep(array.data, [start], inbounds=True), items.as_pointer())


def _read(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: int) -> Any:
    return builder.load(_address(context, builder, kind, array, start, count), align=kind.dtype.bitwidth // 8)


@primitive(lanes.load, lambda array, _start, *count: _counted(array.dtype, (array, types.intp), count))
def _load(context: Any, builder: Any, signature: Any, array: Any, start: Any, *_count: Any) -> Any:
    return _read(context, builder, signature.args[0], array, start, signature.return_type.count)


@primitive(lanes.load_rows, lambda array, *_: Vector(array.dtype, LANES**2)(array, types.intp, types.intp))
def _load_rows(context: Any, builder: Any, signature: Any, array: Any, start: Any, stride: Any) -> Any:
    rows = []
    for _ in range(LANES):  # by steps, so that LLVM sees which rows two blocks share
        rows.append(_read(context, builder, signature.args[0], array, start, LANES))
        start = builder.add(start, stride)
    return _joined(builder, rows)


def _store_signature(array: Any, _start: Any, values: Vector) -> Any:
    return types.void(array, types.intp, values)


@primitive(lanes.store, _store_signature)
def _store(context: Any, builder: Any, signature: Any, array: Any, start: Any, values: Any) -> None:
    kind, _, vector = signature.args
    values = _converted(context, builder, values, vector, kind.dtype)
    builder.store(values, _address(context, builder, kind, array, start, vector.count), align=kind.dtype.bitwidth // 8)


@primitive(lanes.store_within, _store_signature)
def _store_within(context: Any, builder: Any, signature: Any, array: Any, start: Any, values: Any) -> None:
    kind, _, vector = signature.args
    room = builder.sub(context.make_array(kind)(context, builder, array).nitems, start)
    with builder.if_else(builder.icmp_signed(">=", room, room.type(vector.count)), likely=True) as (whole, part):
        with whole:
            _store(context, builder, signature, array, start, values)
        with part:
            items = _converted(context, builder, values, vector, kind.dtype)
            counts = ir.VectorType(I32, vector.count)(list(range(vector.count)))
            inside = builder.icmp_signed("<", counts, _repeated(builder, builder.trunc(room, I32), vector.count))
            first = builder.bitcast(_address(context, builder, kind, array, start, 1), items.type.as_pointer())
            name = f"llvm.masked.store.{Vector(kind.dtype, vector.count).suffix}.p0"
            call_llvm(builder, name, ir.VoidType(), items, first, I32(1), inside)


@primitive(lanes.lookup_words, lambda array, places: places(array, places))
@primitive(lanes.lookup, lambda array, places: Vector(array.dtype, places.count)(array, places))
def _lookup(context: Any, builder: Any, signature: Any, array: Any, places: Any) -> Any:
    kind, values = signature.args[0], context.get_value_type(signature.return_type)(ir.Undefined)
    items = signature.return_type.dtype.bitwidth // kind.dtype.bitwidth
    for lane in map(I32, range(places.type.count)):
        place = builder.zext(builder.extract_element(places, lane), cgutils.intp_t)
        address = builder.bitcast(
            _address(context, builder, kind, array, place, items), values.type.element.as_pointer()
        )
        values = builder.insert_element(values, builder.load(address, align=1), lane)
    return values


@primitive(lanes.shuffle, lambda table, places: places(table, places))
def _shuffle(context: Any, builder: Any, _signature: Any, table: Any, places: Any) -> Any:
    triple, _, features = context.codegen().magic_tuple()
    count = places.type.count
    if triple.startswith(("aarch64", "arm64")):
        name, width = "llvm.aarch64.neon.tbl1.v16i8", 16
    elif "+avx2" in features and count > 16:
        name, width = "llvm.x86.avx2.pshuf.b", 32
    elif "+ssse3" in features:
        name, width = "llvm.x86.ssse3.pshuf.b.128", 16
    else:
        values = places.type(None)
        for place in range(16):
            here = builder.icmp_unsigned("==", places, places.type([place] * count))
            values = builder.select(here, _pick(builder, [place] * count, table), values)
        return values
    table, parts = _repeated(builder, table, width), [range(at, at + width) for at in range(0, count, width)]
    return _joined(builder, [call_llvm(builder, name, table.type, table, _pick(builder, one, places)) for one in parts])


@primitive(lanes.repeat_rows, lambda values: Vector(values.dtype, LANES * values.count)(values))
@primitive(lanes.splat, lambda value, *count: _counted(value, (value,), count))
def _splat(_context: Any, builder: Any, signature: Any, value: Any, *_count: Any) -> Any:
    return _repeated(builder, value, signature.return_type.count)


@primitive(lanes.ramp, Vector(types.float32, LANES))
def _ramp(*_: Any) -> Any:
    return ir.VectorType(ir.FloatType(), LANES)(list(range(LANES)))


def _pairwise(*kinds: Any, result: Any = None) -> Any:
    """The signature for lanes of one type, and numbers that take it. A float never becomes an integer."""
    vectors = {one for one in kinds if isinstance(one, Vector)}
    if len(vectors) != 1:
        return None
    (vector,) = vectors
    if not vector.floats and any(isinstance(one, types.Float) for one in kinds):
        return None
    return Vector(result or vector.dtype, vector.count)(*[one if one == vector else vector.dtype for one in kinds])


def _operate(name: str, _context: Any, builder: Any, signature: Any, *operands: Any) -> Any:
    kind = next(one for one in signature.args if isinstance(one, Vector))
    one, other = (_repeated(builder, operand, signature.return_type.count) for operand in operands)
    if name in ("<", ">", ">="):
        if kind.floats:
            return builder.fcmp_ordered(name, one, other, flags=("fast",))
        return (builder.icmp_signed if kind.family == "s" else builder.icmp_unsigned)(name, one, other)
    if name in ("max", "min"):
        name = f"{name}num" if kind.floats else f"{kind.family}{name}"
        return call_llvm(builder, f"llvm.{name}.{signature.return_type.suffix}", one.type, one, other)
    return (
        getattr(builder, f"f{name}")(one, other, flags=("fast",)) if kind.floats else getattr(builder, name)(one, other)
    )


_ARITHMETIC: dict[Any, str] = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.truediv: "div",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.lshift: "shl",
    operator.rshift: "lshr",
    lanes.maximum: "max",
    lanes.minimum: "min",
}
_COMPARISONS: dict[Any, str] = {operator.lt: "<", operator.gt: ">", operator.ge: ">="}
for _function, _name in (_ARITHMETIC | _COMPARISONS).items():
    _typer = functools.partial(_pairwise, result=types.boolean if _function in _COMPARISONS else None)
    primitive(_function, _typer, (Vector, Vector), (Vector, types.Number), (types.Number, Vector))(
        functools.partial(_operate, _name)
    )


def _where_signature(condition: Vector, *choices: Any) -> Any:
    signature = _pairwise(*choices)
    return signature and signature.return_type(condition, *signature.args)


@primitive(lanes.where, _where_signature)
def _where(_context: Any, builder: Any, _signature: Any, condition: Any, *choices: Any) -> Any:
    return builder.select(condition, *(_repeated(builder, one, condition.type.count) for one in choices))


@primitive(lanes.root, lambda values: values(values))
def _root(_context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Without fastmath, which would have x86 refine an estimate: that takes the units which the sums need.
    kind = ir.FunctionType(values.type, [values.type])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.{signature.return_type.suffix}")
    return builder.call(function, [values])


@primitive(lanes.pair_sums, _pairwise)
def _pair_sums(_context: Any, builder: Any, _signature: Any, one: Any, other: Any) -> Any:
    return builder.fadd(*(_pick(builder, range(first, 2 * one.type.count, 2), one, other) for first in (0, 1)))


@primitive(lanes.running_sums, _pairwise)
def _running_sums(_context: Any, builder: Any, _signature: Any, values: Any, before: Any) -> Any:
    zero = LANES  # the number of a lane of zeros
    for sources in (zero, 0, 1, 2, zero, 4, 5, 6), (zero, zero, 0, 1, zero, zero, 4, 5), (zero,) * 4 + (3,) * 4:
        values = builder.add(values, _pick(builder, sources, values, values.type(None)))
    return builder.add(values, _pick(builder, [LANES - 1] * LANES, before))


def _reduce(name: str, _context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, item = signature.args[0], values.type.element
    name = name if name == "add" and not kind.floats else kind.family + name
    start = [item(0)] if name == "fadd" else []
    return call_llvm(builder, f"llvm.vector.reduce.{name}.{kind.suffix}", item, *start, values)


for _function, _name in {lanes.total: "add", lanes.greatest: "max", lanes.least: "min"}.items():
    primitive(_function, lambda values: values.dtype(values))(functools.partial(_reduce, _name))
