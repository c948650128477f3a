"""The function by which Python calls a kernel.

numba's own needs numba at run time, and searches for a signature on each call. This one knows its signature: it
checks each array and reads its header in place, which takes a few nanoseconds.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from edge_tld.tracking.compiler.primitives import I32, array_at, call_llvm
from edge_tld.tracking.kernel import ENTRY_OBJECTS

_OBJECT, _SIZE = cgutils.voidptr_t, cgutils.intp_t
# What follows a Python object's own header, in NumPy's PyArrayObject and PyArray_Descr.
_ARRAY = {
    "data": _OBJECT,
    "ndim": I32,
    "shape": _SIZE.as_pointer(),
    "strides": _OBJECT,
    "base": _OBJECT,
    "dtype": _OBJECT,
    "flags": I32,
}
_DTYPE = {"scalar": _OBJECT, "characters": I32, "number": I32}
_CONTIGUOUS, _WRITEABLE = 0x1, 0x400


class Entry:
    """A METH_FASTCALL function whose `self` is ENTRY_OBJECTS.

    It names no exception by its symbol, to which importing numba gives another meaning.
    """

    def __init__(self, context: Any, module: Any, name: str) -> None:
        kind = ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT.as_pointer(), _SIZE])
        function = ir.Function(module, kind, f"{name}.entry")
        self._context, self._name, self._builder = context, name, ir.IRBuilder(function.append_basic_block())
        self._objects, self._arguments, self._count = function.args
        self._python, self._refusal = context.get_python_api(self._builder), function.append_basic_block()

    def call(self, kernel: Any, signature: Any) -> None:
        builder, python, result = self._builder, self._python, signature.return_type
        with builder.goto_block(self._refusal):
            self._raise(TypeError, "was given arguments that do not match its annotations")
        self._require(self._count, _SIZE(len(signature.args)))
        objects = [builder.load(builder.gep(self._arguments, [_SIZE(at)])) for at in range(len(signature.args))]
        values = list(map(self._unbox, signature.args, objects))
        self._require(python.err_occurred(), _OBJECT(None))
        thread = python.save_thread()
        status, value = self._context.call_conv.call_function(
            builder, kernel, result, signature.args, values, attrs=("noinline",)
        )
        python.restore_thread(thread)
        with builder.if_then(status.is_error, likely=False):
            self._raise(IndexError, "went out of bounds")
        builder.ret(self._box(result, value))

    def _object(self, wanted: type) -> Any:
        return self._python.tuple_getitem(self._objects, ENTRY_OBJECTS.index(wanted))

    def _raise(self, error: type, message: str) -> None:
        self._python.err_set_string(self._object(error), f"{self._name} {message}")
        self._builder.ret(_OBJECT(None))

    def _require(self, found: Any, wanted: Any) -> None:
        builder = self._builder
        onward = builder.append_basic_block()
        builder.cbranch(builder.icmp_unsigned("==", found, wanted), onward, self._refusal)
        builder.position_at_end(onward)

    def _fields(self, pointer: Any, fields: dict[str, Any], offset: int = object.__basicsize__) -> dict[str, Any]:
        builder, kind = self._builder, ir.LiteralStructType(fields.values())
        start = builder.bitcast(builder.gep(pointer, [_SIZE(offset)]), kind.as_pointer())
        return {name: builder.load(cgutils.gep(builder, start, 0, at)) for at, name in enumerate(fields)}

    def _unbox(self, kind: Any, item: Any) -> Any:
        builder, python = self._builder, self._python
        if isinstance(kind, types.BaseTuple):
            self._require(python.tuple_size(item), _SIZE(len(kind)))
            members = [self._unbox(one, python.tuple_getitem(item, at)) for at, one in enumerate(kind)]
            return self._context.make_tuple(builder, kind, members)
        if isinstance(kind, types.Array):
            return self._unbox_array(kind, item)
        if kind == types.float32:
            return builder.fptrunc(python.float_as_double(item), ir.FloatType())
        if kind == types.boolean:
            return cgutils.is_not_null(builder, python.object_istrue(item))
        return call_llvm(builder, "PyLong_AsLongLong", ir.IntType(64), item)

    def _unbox_array(self, kind: Any, item: Any) -> Any:
        builder, flags = self._builder, I32(_CONTIGUOUS | _WRITEABLE * kind.mutable)
        self._require(
            self._fields(item, {"type": _OBJECT}, object.__basicsize__ - _SIZE.width // 8)["type"],
            self._object(np.ndarray),
        )
        array = self._fields(item, _ARRAY)
        self._require(array["ndim"], I32(kind.ndim))
        self._require(builder.and_(array["flags"], flags), flags)
        self._require(self._fields(array["dtype"], _DTYPE)["number"], I32(as_dtype(kind.dtype).num))
        shape = [builder.load(builder.gep(array["shape"], [_SIZE(axis)])) for axis in range(kind.ndim)]
        return array_at(self._context, builder, kind, array["data"], shape)

    def _box(self, kind: Any, value: Any) -> Any:
        if not isinstance(kind, types.BaseTuple):
            return self._python.from_native_value(kind, value)
        boxed = self._python.tuple_new(len(kind))
        for at, one in enumerate(kind):
            self._python.tuple_setitem(boxed, at, self._box(one, self._builder.extract_value(value, at)))
        return boxed
