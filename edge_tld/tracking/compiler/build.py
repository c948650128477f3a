"""A kernel as an object file that needs nothing of numba's to run."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any, get_args, get_origin, get_type_hints

import numba
from numba import types
from numba.core import cgutils, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from edge_tld.tracking.compiler.entry import Entry
from edge_tld.tracking.compiler.primitives import primitive
from edge_tld.tracking.kernel import HELPERS, KERNELS, symbol_of

importlib.import_module("edge_tld.tracking.compiler.vectors")

_SCALARS = {float: types.float32, int: types.int64, bool: types.boolean, type(None): types.none}
# Inputs are bytes and checked boxes, so there is no NaN. Without numba's runtime, no references are counted.
_OPTIONS = {"error_model": "numpy", "fastmath": True, "_nrt": False, "no_cfunc_wrapper": True}


def machine_code(function: Callable[..., Any]) -> bytes:
    return library_of(function).serialize_using_object_code()[2][0]


@global_compiler_lock
def library_of(function: Callable[..., Any]) -> Any:
    """It holds the kernel under its own name, and the entry for Python. Other kernels are only named in it."""
    for one in HELPERS:
        _declare_helper(one)
    for loaded in KERNELS:
        _declare_kernel(loaded)
    name, signature, context = symbol_of(function), _signature(function), cpu_target.target_context
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), {**_OPTIONS, "nopython": True})
    flags.no_compile = flags.no_cpython_wrapper = True
    library = context.codegen().create_library(name)
    library.enable_object_caching()
    compiled = compiler.compile_extra(
        cpu_target.typing_context, context, function, signature.args, signature.return_type, flags, {}, library
    )
    library.get_function(compiled.fndesc.llvm_func_name).name = name
    module = library.create_ir_module(name)
    Entry(context, module, name).call(_declaration(context, module, name, signature), signature)
    library.add_ir_module(module)
    library.finalize()
    needed = [one.name for one in library._final_module.functions if one.is_declaration]
    if foreign := [one for one in needed if one.startswith(("numba_", "NRT_"))]:
        raise TypeError(f"{name} needs numba at run time, for {', '.join(foreign)}")
    return library


def _type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is tuple:
        return types.Tuple([_type(one) for one in get_args(hint)])
    if hasattr(hint, "_fields"):
        members = get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([_type(one) for one in members], hint)
    dtype, dimensions, *read_only = hint.__metadata__
    return types.Array(numba.from_dtype(dtype), dimensions, "C", readonly=bool(read_only))


def _signature(function: Callable[..., Any]) -> Any:
    *arguments, result = map(_type, get_type_hints(function, include_extras=True).values())
    return result(*arguments)


def _declaration(context: Any, module: Any, name: str, signature: Any) -> Any:
    kind = context.call_conv.get_function_type(signature.return_type, signature.args)
    return cgutils.get_or_insert_function(module, kind, name)


@functools.cache
def _declare_helper(function: Callable[..., Any]) -> None:
    register_jitable(forceinline=True, **_OPTIONS)(function)


@functools.cache
def _declare_kernel(loaded: Callable[..., Any]) -> None:
    """numba would copy a callee into each of its callers, and optimise it again there."""
    name, signature = symbol_of(KERNELS[loaded]), _signature(KERNELS[loaded])

    @primitive(loaded, lambda *_: signature)
    def call(context: Any, builder: Any, _signature: Any, *arguments: Any) -> Any:
        callee, convention = _declaration(context, builder.module, name, signature), context.call_conv
        status, value = convention.call_function(builder, callee, signature.return_type, signature.args, arguments)
        if context.enable_boundscheck:
            with builder.if_then(status.is_error, likely=False):
                convention.return_status_propagate(builder, status)
        return value
