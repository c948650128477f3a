"""The kernels as aarch64 assembly, from any machine: the compiler, told that it runs on another processor."""

import importlib
import os
import pkgutil

TRIPLE = "aarch64-unknown-linux-gnu"


def assemble_kernels(processor):
    """Each kernel's name and assembly, marked with source lines. No kernel can be called in this process afterwards."""
    os.environ.update(NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES="")
    _retarget_llvm()
    _mark_source_lines()

    from edge_tld import tracking
    from edge_tld.tracking import kernel
    from edge_tld.tracking.compiler import build

    def declare(function):
        kernel.KERNELS[function] = function
        return function

    kernel.kernel = declare  # in place of compiling it for this machine
    for found in pkgutil.walk_packages(tracking.__path__, f"{tracking.__name__}."):
        importlib.import_module(found.name)
    build.target_machine().set_asm_verbosity(True)  # which names each block's loop
    for function in kernel.KERNELS:
        assembly = build.target_machine().emit_assembly(build.optimised(function))
        yield function.__name__, _function(assembly, kernel.symbol_of(function))


def _retarget_llvm():
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.get_process_triple = lambda: TRIPLE
    llvm.Target.from_default_triple = lambda: llvm.Target.from_triple(TRIPLE)


def _mark_source_lines():
    """Line tables alone. numba's `debug` option would also add checks and hold back the optimiser."""
    from numba.core.cpu import CPUTargetOptions

    finalize = CPUTargetOptions.finalize

    def finalize_with_lines(self, flags, options):
        finalize(self, flags, options)
        flags.debuginfo = flags.dbg_directives_only = bool(options.get("no_rewrites"))  # ours, and not numba's own

    CPUTargetOptions.finalize = finalize_with_lines


def _function(assembly, symbol):
    """Without the entry that Python calls, which comes after it."""
    start = assembly.index(f"\n{symbol}:")
    return assembly[: assembly.index(".Lfunc_end", start)]
