"""The kernels as aarch64 assembly, from any machine: numba's own pipeline, told that it runs on another processor."""

import importlib
import os
import pkgutil
import tempfile

TRIPLE = "aarch64-unknown-linux-gnu"


def assemble_kernels(processor):
    """Each kernel's name and assembly, marked with source lines. No kernel can be called in this process afterwards."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES="", EDGE_TLD_CACHE_DIR=cache)
        _retarget_llvm()
        _mark_source_lines()

        from numba.core.registry import CPUDispatcher

        from edge_tld import tracking

        for found in pkgutil.walk_packages(tracking.__path__, f"{tracking.__name__}."):
            for name, value in vars(importlib.import_module(found.name)).items():
                if isinstance(value, CPUDispatcher) and value.__module__ == found.name and not _is_helper(value):
                    (compiled,) = value.overloads.values()
                    compiled.library.codegen._tm.set_asm_verbosity(True)  # which names each block's loop
                    yield name, _function(compiled.library.get_asm_str(), compiled.fndesc.mangled_name)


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
        flags.debuginfo = flags.dbg_directives_only = bool(options.get("nogil"))  # ours, and not numba's own

    CPUTargetOptions.finalize = finalize_with_lines


def _is_helper(dispatcher):
    return dispatcher.targetoptions.get("forceinline")


def _function(assembly, symbol):
    """Without the wrapper that Python calls, which comes after it."""
    start = assembly.index(f"\n{symbol}:")
    return assembly[: assembly.index(".Lfunc_end", start)]
