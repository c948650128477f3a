"""Finds the innermost loops in a kernel's aarch64 assembly, and the source loop that each came from."""

import ast
import functools
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

_BLOCK = re.compile(r"^(?:\.L(BB\w+):|// %bb\.\d+:)", re.MULTILINE)
_SOURCE_FILE = re.compile(r'\.file\s+\d+ "([^"]*edge_tld[^"]*)" "([^"]+)"')
_MOVES = ("ld", "st", "mov", "dup", "ins", "ext", "zip", "uzp", "trn", "rev", "fmov", "umov", "smov")
_BITWISE = ("and", "orr", "orn", "eor", "bi", "bsl", "mvn")  # always written as sixteen bytes, whatever they hold


class SourceLoop(NamedTuple):
    file: str
    line: int
    last_line: int
    function: str

    def encloses(self, other):
        return self.file == other.file and self.line < other.line <= self.last_line


class MachineLoop(NamedTuple):
    source: SourceLoop
    instructions: list[str]

    @property
    def lanes(self):
        """The most numbers that one instruction computes. A loop that only moves whole registers counts as four."""
        work = [one for one in self.instructions if not one.startswith(_MOVES + _BITWISE)]
        counts = [int(count) for one in work for count in re.findall(r"\bv\d+\.(\d+)[bhsd]", one)]
        copies = any(re.match(r"st\w+ q", one) and "sp" not in one for one in self.instructions)
        return max(counts, default=4 if copies else 1)

    @property
    def float64(self):
        arithmetic = [one for one in self.instructions if re.match(r"f(?!mov)|[su]cvtf", one)]
        return any(re.search(r"\bd\d+|\.2d", one) for one in arithmetic)

    @property
    def int64_lanes(self):
        """Instructions that work on just two 64-bit integers, where numba's widening has survived the optimiser."""
        return sum(".2d" in one and not one.startswith(("f", *_MOVES)) for one in self.instructions)


def inner_loops(assembly):
    files = {name: Path(folder, name) for folder, name in _SOURCE_FILE.findall(assembly)}
    _, *pieces = _BLOCK.split(assembly)
    headers, bodies, places = set(), defaultdict(list), []
    for label, block in zip(pieces[::2], pieces[1::2], strict=True):
        if "This Inner Loop Header" in block:
            headers.add(label)
        within = re.search(r"in Loop: Header=(\w+)", block)
        for line in block.splitlines():
            if line.startswith("\t.loc"):
                places = re.findall(r"(\w+\.py):(\d+)", line)  # innermost first, then each inlining caller
            elif re.match(r"\t[a-z]", line):
                bodies[within[1] if within else label].append((" ".join(line.partition("//")[0].split()), places))
    for header in sorted(headers):
        if source := _source_of(bodies[header], files):
            yield MachineLoop(source, [instruction for instruction, _ in bodies[header]])


def _source_of(body, files):
    """The deepest `for` or `while` around most of the instructions, or None if the loop is one of numba's own."""
    votes = Counter()
    for _, places in body:
        ours = [(files[name], int(line)) for name, line in reversed(places) if name in files]
        if all(line for _, line in ours):  # the optimiser gives line 0 to what it has merged
            for depth, (path, line) in enumerate(ours):
                votes.update((depth, loop) for loop in _loops(path) if loop.line <= line <= loop.last_line)
    most = max(votes.values(), default=0)
    return max((place for place, count in votes.items() if count >= 0.6 * most), default=(0, None))[1]


@functools.cache
def _loops(path):
    functions = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.FunctionDef)]
    return [
        SourceLoop(path.name, node.lineno, node.end_lineno, function.name)
        for function in functions
        for node in ast.walk(function)
        if isinstance(node, ast.For | ast.While)
    ]
