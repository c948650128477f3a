"""Where compiled kernels are kept. Importing this module loads no compiler."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import re
import shutil
import sys
import time
from importlib.metadata import version
from pathlib import Path

from edge_tld.tracking.config import TrackerConfig

KEPT_DIRECTORIES, KEPT_SECONDS = 4, 7 * 86400  # other environments and earlier releases may still want theirs
_DIGITS = 16
_CHECKSUM = hashlib.sha256().digest_size
_COMPILED = re.compile(r"^(@kernel|@helper|from numba|from llvmlite|import llvmlite|LANES =|class Pose)", re.MULTILINE)
_PROSE = re.compile(r'""".*?"""|#[^\n]*', re.DOTALL)


@functools.cache
def fingerprint() -> str:
    """Of all that decides the machine code, but for the processor. Each gets a directory of its own."""
    package = Path(__file__).parent
    sources = [path.read_text("utf-8") for path in sorted(package.rglob("*.py"))]
    lines = [line for source in sources if _COMPILED.search(source) for line in _PROSE.sub("", source).splitlines()]
    code = [line.rstrip() for line in lines if line.strip()]
    versions = [version(package) for package in ("numba", "llvmlite", "numpy", "rocket-fft")]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    return hashlib.sha256(repr((sys.version, versions, settings, str(package), code)).encode()).hexdigest()[:_DIGITS]


def cache_directory() -> Path:
    root = os.environ.get("EDGE_TLD_CACHE_DIR") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "edge-tld"
    return Path(root).expanduser() / f"kernels-{fingerprint()}"


def read(name: str) -> bytes | None:
    """None unless the file is whole: a power cut can leave it empty or short, and the linker trusts what it gets."""
    claim(cache_directory())
    with contextlib.suppress(OSError):
        stored = (cache_directory() / name).read_bytes()
        if stored[:_CHECKSUM] == hashlib.sha256(stored[_CHECKSUM:]).digest():
            return stored[_CHECKSUM:]
    return None


def write(name: str, code: bytes) -> None:
    with contextlib.suppress(OSError):  # a full disk, or another user's files: only the next start is the slower
        (cache_directory() / name).write_bytes(hashlib.sha256(code).digest() + code)


@functools.cache
def claim(directory: Path) -> bool:
    """Make a cache directory, mark it as in use and prune its siblings. False if it cannot be written."""
    with contextlib.suppress(OSError):  # another user's, or another process is pruning too
        directory.mkdir(parents=True, exist_ok=True)
        os.utime(directory)
        _prune(directory)
    return directory.is_dir() and os.access(directory, os.W_OK)


def _prune(current: Path) -> None:
    """A running tracker has its kernels in memory, so the worst that this can cost is one more compile."""
    others = [one for one in current.parent.glob("kernels-" + "[0-9a-f]" * _DIGITS) if one != current]
    for used, directory in sorted((one.stat().st_mtime, one) for one in others)[:-KEPT_DIRECTORIES]:
        if used < time.time() - KEPT_SECONDS:
            shutil.rmtree(directory, ignore_errors=True)


def warm_marker(config: TrackerConfig) -> Path:
    return cache_directory() / f"{config.name}.warm"


def is_warm(config: TrackerConfig) -> bool:
    """Whether this preset's kernels will load without compiling."""
    return warm_marker(config).exists()
