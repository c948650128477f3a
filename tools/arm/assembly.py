"""Checks the kernels' aarch64 code: python -m tools.arm.assembly [--processor NAME] [--show KERNEL]

Each innermost loop should use NEON with four lanes or more, and no float64. A loop that does not is listed, and
fails the check unless NARROW gives the reason. It runs on any machine, and compiles as a board's numba does.
"""

import argparse
import sys
from collections import defaultdict

from tools.arm.cross_compile import assemble_kernels
from tools.arm.loops import inner_loops

GATHER = "looks values up, and NEON has no gather"
SCATTER = "counts into a histogram, and NEON has no scatter"
SERIAL = "each step needs the one before"
SHORT = "a few hundred numbers at most"
PAPERS = "64-bit sums over small patches, in the papers' presets only"
RARE = "a few thousand pixels, a few times a second"
PREFETCH = "only asks for memory"
# The reason for each loop of a function that may be scalar or two lanes wide, in source order.
NARROW = {
    "add_fern_scores": [SERIAL, GATHER, GATHER],
    "add_shallow_scores": [SHORT],
    "best_windows": [SERIAL, SERIAL],
    "choose_nearest": [SERIAL],
    "compare_colours": [SCATTER, SCATTER, GATHER],
    "convolve": [SHORT],
    "correlate_points": [PAPERS],
    "count_patterns": [SCATTER],
    "dense": [SERIAL],
    "encode_window": [GATHER],
    "encode_windows": [SHORT],
    "fill_crop": [RARE],
    "find_peak": [SERIAL],
    "gather": [PREFETCH],
    "inspect_window": [SHORT],
    "inverse_norms": [SHORT] * 5,
    "label_errors": [SHORT],
    "label_patterns": [GATHER],
    "learn_colours": [SCATTER, SCATTER],
    "learn_mistake": [GATHER, SCATTER],
    "most_correlated": [SHORT],
    "pool_votes": [SHORT],
    "push_and_summarise": [SHORT],
    "rate_colours": [GATHER],
    "respond": [SHORT],
    "sample_upright": [SERIAL],
    "solve": [SHORT],
    "warp_windows": [GATHER],
}
_SHARE_OF_INT64 = 0.25


def main_loops(assembly):
    """The widest version of each source loop. The others only finish its last few items."""
    versions = defaultdict(list)
    for loop in inner_loops(assembly):
        versions[loop.source].append(loop)
    widest = [max(loops, key=lambda loop: (loop.float64, loop.lanes)) for _, loops in sorted(versions.items())]
    return [loop for loop in widest if not any(loop.source.encloses(other.source) for other in widest)]


def remarks(loops):
    """Each loop that is not plainly vectorised, whether that is a fault, and why."""
    narrow = defaultdict(list)
    for loop in loops:
        if loop.float64:
            yield loop, True, "float64"
        elif loop.lanes < 4 or loop.int64_lanes > _SHARE_OF_INT64 * len(loop.instructions):
            narrow[loop.source.function].append(loop)
    for function, own in narrow.items():
        reasons = NARROW.get(function, [])
        if len(reasons) == len(own):
            yield from ((loop, False, reason) for loop, reason in zip(own, reasons, strict=True))
        else:
            yield from ((loop, True, f"scalar or 64-bit, and NARROW lists {len(reasons)}") for loop in own)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--processor", default="cortex-a72", help="a Pi 4's by default; a Zero 2 W has cortex-a53")
    parser.add_argument("--show", metavar="KERNEL", action="append", default=[], help="print this kernel's loops")
    arguments = parser.parse_args()
    kernels = total = vectorised = faults = 0
    for kernel, assembly in assemble_kernels(arguments.processor):
        loops = main_loops(assembly)
        noted = list(remarks(loops))
        print(f"{kernel:<22} lanes: {' '.join(str(loop.lanes) for loop in loops) or 'no loops of its own'}")
        for loop, is_fault, reason in noted:
            print(f"  {'FAULT' if is_fault else 'narrow':<6} {loop.source.file}:{loop.source.line}: {reason}")
        for loop in loops if kernel in arguments.show else ():
            print(f"{loop.source.file}:{loop.source.line}:", *loop.instructions, sep="\n    ")
        kernels, total, vectorised = kernels + 1, total + len(loops), vectorised + len(loops) - len(noted)
        faults += sum(is_fault for _, is_fault, _ in noted)
    print(f"\n{total} loops in {kernels} kernels for {arguments.processor}: {vectorised} with four lanes or more,")
    print(f"{total - vectorised - faults} narrower for a stated reason, {faults} at fault")
    return 1 if faults or not vectorised else 0


if __name__ == "__main__":
    sys.exit(main())
