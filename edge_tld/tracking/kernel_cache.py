"""Where compiled kernels are kept. Importing this module loads no compiler."""

from __future__ import annotations

import functools
import hashlib
import os
import sys
from importlib.metadata import version
from pathlib import Path

from edge_tld.tracking.config import TrackerConfig


@functools.cache
def _fingerprint() -> str:
    """numba misses edits to a callee's file and changes of FFT library, so each gets a directory of its own."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    versions = [version(package) for package in ("numba", "llvmlite", "numpy", "rocket-fft")]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    identity = repr((sys.version, versions, settings, str(sources[0]))).encode()
    return hashlib.sha256(b"".join([identity, *map(Path.read_bytes, sources)])).hexdigest()[:16]


def cache_directory() -> Path:
    root = os.environ.get("EDGE_TLD_CACHE_DIR") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "edge-tld"
    return Path(root).expanduser() / f"kernels-{_fingerprint()}"


def warm_marker(config: TrackerConfig) -> Path:
    return cache_directory() / f"{config.name}.warm"


def is_warm(config: TrackerConfig) -> bool:
    """Whether this preset's kernels will load without compiling."""
    return warm_marker(config).exists()
