"""Teaching numba a function by its instructions, and the primitives of kernel.py that make and read arrays."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.np.arrayobj import populate_array

from edge_tld.tracking import kernel

Generator = Callable[..., Any]
I32 = ir.IntType(32)
_CACHE_LINE = 64


def primitive(function: Any, typer: Callable[..., Any], *patterns: Sequence[Any]) -> Callable[[Generator], Generator]:
    """`typer` gives the signature for the arguments' types, or None. Patterns keep numba's own operators as they are.

    The generator takes numba's context, LLVM's builder, the signature and each argument.
    """

    def register(generate: Generator) -> Generator:
        members = {"key": function, "generic": lambda _, kinds, __: typer(*kinds)}
        infer_global(function, types.Function(type(function.__name__, (AbstractTemplate,), members)))
        for pattern in patterns or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *pattern)(lambda *call: generate(*call[:3], *call[3]))
        return generate

    return register


def call_llvm(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    flags = ("fast",) if isinstance(getattr(result, "element", result), ir.FloatType) else ()
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands, fastmath=flags)


def array_at(context: Any, builder: Any, kind: Any, data: Any, shape: Sequence[Any]) -> Any:
    """A contiguous array in memory that something else owns."""
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    strides = [cgutils.intp_t(context.get_abi_sizeof(item))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    populate_array(array, builder.bitcast(data, item.as_pointer()), shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


def _with_shape(dtype: Any, shape: Any) -> tuple[Any, Any]:
    """The types of an array, and of its shape."""
    if isinstance(shape, types.Integer):
        return types.Array(dtype, 1, "C"), types.intp
    return types.Array(dtype, len(shape), "C"), types.UniTuple(types.intp, len(shape))


def _scratch_signature(shape: Any, dtype: Any) -> Any:
    array, shape = _with_shape(dtype.dtype, shape)
    return array(shape, dtype)


@primitive(kernel.scratch, _scratch_signature)
def _scratch(context: Any, builder: Any, signature: Any, shape: Any, _dtype: Any) -> Any:
    lengths = [shape] if shape.type == cgutils.intp_t else cgutils.unpack_tuple(builder, shape)
    data = builder.alloca(context.get_data_type(signature.return_type.dtype), functools.reduce(builder.mul, lengths))
    data.align = _CACHE_LINE
    return array_at(context, builder, signature.return_type, data, lengths)


@primitive(kernel.flat, lambda array: array.copy(ndim=1)(array) if array.layout == "C" else None)
def _flat(context: Any, builder: Any, signature: Any, value: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, value)
    return array_at(context, builder, signature.return_type, array.data, [array.nitems])


def _shaped_signature(array: Any, shape: Any) -> Any:
    result, shape = _with_shape(array.dtype, shape)
    return result(array, shape) if array.layout == "C" else None


@primitive(kernel.shaped, _shaped_signature)
def _shaped(context: Any, builder: Any, signature: Any, value: Any, shape: Any) -> Any:
    array, lengths = (
        context.make_array(signature.args[0])(context, builder, value),
        cgutils.unpack_tuple(builder, shape),
    )
    check_bounds(context, builder, array, cgutils.intp_t(0), functools.reduce(builder.mul, lengths))
    return array_at(context, builder, signature.return_type, array.data, lengths)


def check_bounds(context: Any, builder: Any, array: Any, start: Any, count: Any) -> None:
    """Under NUMBA_BOUNDSCHECK, as numba checks its own indices."""
    if context.enable_boundscheck:
        room = builder.add(builder.sub(array.nitems, count), cgutils.intp_t(1))
        cgutils.do_boundscheck(context, builder, start, room)


@primitive(kernel.prefetch, lambda memory, _offset: types.void(memory, types.intp))
def _prefetch(context: Any, builder: Any, signature: Any, memory: Any, offset: Any) -> None:
    start = context.make_array(signature.args[0])(context, builder, memory).data
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), builder.gep(start, [offset]), *map(I32, (0, 3, 1)))  # to read
