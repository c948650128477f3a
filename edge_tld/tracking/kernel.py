"""Kernels: functions that run as machine code.

A kernel is compiled when its module is imported, for the types in its annotations and no others, so none can first
compile in the middle of a run. Its code is kept on disk, and a later start loads that without importing numba.

Kernels have no heap. They fill the caller's arrays, work in `scratch`, and return only numbers.
"""

from __future__ import annotations

import ctypes
import functools
import hashlib
import importlib
import os
import threading
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast

import llvmlite.binding as llvm
import numpy as np

from edge_tld.tracking import kernel_cache

Function = TypeVar("Function", bound=Callable[..., Any])

f32: Any = np.float32  # a bare literal is float64, which would halve the lanes of the loop that it is in
index: Any = np.uint64  # an unsigned index needs no check for wrapping, which would stop a loop from vectorising

# Contiguous arrays, by their items and dimensions.
Floats = Annotated[np.ndarray, np.float32, 1]
Floats2 = Annotated[np.ndarray, np.float32, 2]
Floats3 = Annotated[np.ndarray, np.float32, 3]
Floats4 = Annotated[np.ndarray, np.float32, 4]
Spectra = Annotated[np.ndarray, np.complex64, 3]
Bytes = Annotated[np.ndarray, np.uint8, 1]
Bytes2 = Annotated[np.ndarray, np.uint8, 2]
Bytes3 = Annotated[np.ndarray, np.uint8, 3]
Shorts = Annotated[np.ndarray, np.int16, 1]
Shorts2 = Annotated[np.ndarray, np.int16, 2]
Ints = Annotated[np.ndarray, np.int32, 1]
Ints2 = Annotated[np.ndarray, np.int32, 2]
Ints3 = Annotated[np.ndarray, np.int32, 3]
Memory = Annotated[np.ndarray, np.uint8, 1, "read-only"]

INTERPRETED = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
ENTRY_OBJECTS = np.ndarray, TypeError, IndexError  # what the entry to a kernel needs of Python's
HELPERS: list[Callable[..., Any]] = []
KERNELS: dict[Callable[..., Any], Callable[..., Any]] = {}  # the source of each that is loaded
_LINKING = threading.Lock()  # two threads may each be importing a module


def helper(function: Function) -> Function:
    """A piece of a kernel, compiled into each of its callers."""
    HELPERS.append(function)
    return function


def kernel(function: Function) -> Function:
    """Compile now, or load from the cache. Python and other kernels call the same code, of which there is one copy."""
    if INTERPRETED:
        return function
    name = symbol_of(function)
    file = f"{name}-{_processor()}.o"
    ours = name.startswith("edge_tld.")  # the cache would not notice an edit to any other
    if not (code := ours and kernel_cache.read(file)):
        code = importlib.import_module("edge_tld.tracking.compiler.build").machine_code(function)
        if ours:
            kernel_cache.write(file, code)
    with _LINKING:
        loaded = _load(name, code)
    KERNELS[loaded] = function
    return cast(Function, loaded)


def symbol_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def scratch(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """An array of junk on the stack, which is always in the cache. Never make one in a loop, or return one."""
    return np.full(shape, 77, dtype)


def flat(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1)


def shaped(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The first items of a contiguous array, in this shape."""
    return array.reshape(-1)[: np.prod(shape)].reshape(shape)


def prefetch(memory: np.ndarray, offset: int) -> None:
    """Ask for a byte ahead of its use. It is only a hint, so an offset out of range is harmless."""


class _Method(ctypes.Structure):
    """CPython's PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_FASTCALL = 0x80
_METHODS: list[_Method] = []  # a built-in function does not keep its own alive
_new_builtin = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(_Method), ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


def _load(name: str, code: bytes) -> Callable[..., Any]:
    linker = _linker()
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    method = _Method(name.rpartition(".")[2].encode(), linker.get_function_address(f"{name}.entry"), _FASTCALL)
    _METHODS.append(method)
    return _new_builtin(method, ENTRY_OBJECTS, None)


@functools.cache
def _linker() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(linker))  # the code must outlive any thread that is still in it at exit
    return linker


@functools.cache
def _processor() -> str:
    """A card may be moved to another board."""
    name = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name() + llvm.get_host_cpu_features().flatten()
    return hashlib.sha256(name.encode()).hexdigest()[:8]
