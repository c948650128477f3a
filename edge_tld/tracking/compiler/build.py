"""A kernel as an object file that needs nothing of numba's to run.

numba types each function and turns it into LLVM's IR. Left to go on, it would optimise each helper three times and make
machine code of it, and then do all that again inside every caller. Here that is done once, for the whole kernel.
"""

from __future__ import annotations

import functools
import gc
import importlib
from collections.abc import Callable
from typing import Any, get_args, get_origin, get_type_hints

import llvmlite.binding as llvm
import numba
from numba import types
from numba.core import cgutils, codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from edge_tld.tracking.compiler.entry import Entry
from edge_tld.tracking.compiler.primitives import primitive
from edge_tld.tracking.kernel import HELPERS, KERNELS, symbol_of

importlib.import_module("edge_tld.tracking.compiler.vectors")

_SCALARS = {float: types.float32, int: types.int64, bool: types.boolean, type(None): types.none}
# Inputs are bytes and checked boxes, so there is no NaN. Without numba's runtime, no references are counted.
OPTIONS = {"error_model": "numpy", "fastmath": True, "_nrt": False, "no_rewrites": True, "no_cpython_wrapper": True}


def machine_code(function: Callable[..., Any]) -> bytes:
    collecting = gc.isenabled()
    gc.disable()  # the compiler makes millions of objects, which one collection frees as well as many
    try:
        return target_machine().emit_object(optimised(function))
    finally:
        if collecting:
            gc.enable()


@functools.cache
def target_machine() -> Any:
    triple, processor, features = cpu_target.target_context.codegen().magic_tuple()
    return llvm.Target.from_triple(triple).create_target_machine(processor, features, jit=True)


@global_compiler_lock
def optimised(function: Callable[..., Any]) -> Any:
    """A module with the kernel under its own name, and the entry for Python. Other kernels are only named in it."""
    for one in HELPERS:
        _declare_helper(one)
    for loaded in KERNELS:
        _declare_kernel(loaded)
    name, signature, context = symbol_of(function), _signature(function), cpu_target.target_context
    lowered, entry = _lower(function, signature.args, signature.return_type), context.create_module(name)
    Entry(context, entry, name).call(_declaration(context, entry, name, signature), signature)
    module = llvm.parse_assembly(lowered.library.get_llvm_str())
    module.get_function(lowered.fndesc.llvm_func_name).name = name
    for text in (str(entry), *(library.get_llvm_str() for library in lowered.library.needed)):
        module.link_in(llvm.parse_assembly(text))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in (name, f"{name}.entry"):
            value.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization, options.slp_vectorization = True, False
    passes = llvm.create_pass_builder(target_machine(), options)
    passes.getModulePassManager().run(module, passes)
    if foreign := [one.name for one in module.functions if one.name.startswith(("numba_", "NRT_"))]:
        raise TypeError(f"{name} needs numba at run time, for {', '.join(foreign)}")
    return module


class _Unoptimised(codegen.JITCodeLibrary):
    """It only keeps what numba gives it."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.needed: dict[Any, None] = {}  # an ordered set
        self._text = ""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            _keep_loops_rolled(function)
        self._text = str(module)

    def add_linking_library(self, library: Any) -> None:
        self.needed |= {**getattr(library, "needed", {}), library: None}

    def get_llvm_str(self) -> str:
        return self._text


def _keep_loops_rolled(function: Any) -> None:
    """Unless their count is a constant. Most are short, and copies of them take longer to compile and to fetch."""
    module, seen = function.module, set()
    for block in function.blocks:
        seen.add(block)
        if any(operand in seen for operand in block.terminator.operands):
            hint = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
            loop = module.add_metadata([f"{function.name} {block.name}"])
            loop.operands = loop, hint  # a loop is named by a node that holds itself
            block.terminator.set_metadata("llvm.loop", loop)


@functools.cache
def _lower(function: Callable[..., Any], arguments: tuple[Any, ...], result: Any = None) -> Any:
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), {**OPTIONS, "nopython": True})
    flags.no_compile = flags.no_cfunc_wrapper = True
    flags.forceinline, contexts = function in HELPERS, (cpu_target.typing_context, cpu_target.target_context)
    return compiler.compile_extra(*contexts, function, arguments, result, flags, {}, _Unoptimised(symbol_of(function)))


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


def _call(name: str, context: Any, builder: Any, signature: Any, *arguments: Any) -> Any:
    callee = _declaration(context, builder.module, name, signature)
    status, value = context.call_conv.call_function(builder, callee, signature.return_type, signature.args, arguments)
    if context.enable_boundscheck:
        with builder.if_then(status.is_error, likely=False):
            context.call_conv.return_status_propagate(builder, status)
    return value


@functools.cache
def _declare_helper(function: Callable[..., Any]) -> None:
    @primitive(function, lambda *kinds: _lower(function, tuple(map(types.unliteral, kinds))).signature)
    def call(context: Any, builder: Any, signature: Any, *arguments: Any) -> Any:
        lowered = _lower(function, signature.args)
        context.add_linking_libs([lowered.library])
        return _call(lowered.fndesc.llvm_func_name, context, builder, signature, *arguments)


@functools.cache
def _declare_kernel(loaded: Callable[..., Any]) -> None:
    signature = _signature(KERNELS[loaded])
    primitive(loaded, lambda *_: signature)(functools.partial(_call, symbol_of(KERNELS[loaded])))
