"""The compile cache, on a copy of the package that holds one small kernel."""

import ast
import os
import re
import shutil
import time

import pytest

from edge_tld import Tracker
from edge_tld.tracking import kernel_cache
from edge_tld.tracking.kernel_cache import KEPT_DIRECTORIES, KEPT_SECONDS, claim
from tests.library.child import ROOT, python

CALLEE = """
from edge_tld.tracking.kernel import helper

@helper
def factor():
    return {}
"""
CALLER = """
from edge_tld.tracking.callee import factor
from edge_tld.tracking.kernel import kernel

@kernel
def scale(value: int) -> int:
    return factor() * value
"""
RUN = """
import sys
from edge_tld.tracking.caller import scale
print(scale(10), "compiled" if "numba" in sys.modules else "loaded")
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "edge_tld", tmp_path / "edge_tld", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "edge_tld/tracking/callee.py").write_text(CALLEE.format(2))
    (tmp_path / "edge_tld/tracking/caller.py").write_text(CALLER)
    return lambda first="": python("-Bc", first + RUN, cwd=tmp_path, EDGE_TLD_CACHE_DIR=tmp_path / "cache")


@pytest.mark.slow
def test_an_edit_to_a_callee_in_another_file_is_noticed(run, tmp_path):
    assert [run(), run()] == ["20 compiled", "20 loaded"]
    (tmp_path / "edge_tld/tracking/callee.py").write_text(CALLEE.format(3))
    assert run() == "30 compiled"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["caller.py", "callee.py"])
def test_a_new_comment_recompiles_nothing(run, tmp_path, name):
    run()
    file = tmp_path / "edge_tld/tracking" / name
    file.write_text(file.read_text() + "# A remark.\n")
    assert run() == "20 loaded"


@pytest.mark.slow
def test_a_file_spoilt_by_a_power_cut_is_replaced(run, tmp_path):
    run()
    for spoil in (lambda data: b"", lambda data: data[: len(data) // 2], lambda data: bytes(len(data))):
        (file,) = (tmp_path / "cache").rglob("*.o")
        file.write_bytes(spoil(file.read_bytes()))
        assert run() == "20 compiled"
    assert run() == "20 loaded"


@pytest.mark.slow
def test_another_processor_gets_code_of_its_own(run):
    moved = "import llvmlite.binding as b; f = b.get_host_cpu_features(); f['crc' if 'crc' in f else 'sha'] ^= True; "
    assert [run(), run(moved + "b.get_host_cpu_features = lambda: f"), run()] == [
        "20 compiled",
        "20 compiled",
        "20 loaded",
    ]


@pytest.mark.slow
def test_a_wrong_argument_raises_with_or_without_numba_in_the_process(run):
    wrong = "from edge_tld.tracking.caller import scale\ntry: scale('ten')\nexcept TypeError: print(end='refused ')"
    assert [run(wrong), run(wrong)] == ["refused 20 compiled", "refused 20 loaded"]


@pytest.mark.slow
def test_without_a_directory_it_compiles_and_caches_nowhere_else(run, tmp_path):
    (tmp_path / "cache").write_text("in the way, even of root")
    assert run() == "20 compiled"
    assert not list(tmp_path.rglob("*.o"))


@pytest.mark.slow
def test_a_full_disk_only_makes_the_start_slow(run, tmp_path):
    assert [run(FULL_DISK), run()] == ["20 compiled", "20 compiled"]
    (index,) = (tmp_path / "cache").rglob("*.o")
    index.write_bytes(b"")
    assert run(FULL_DISK) == "20 compiled"


@pytest.fixture
def changes_fingerprint(tmp_path, monkeypatch):
    """Whether an edit to one file of a copy of `tracking` does."""
    shutil.copytree(ROOT / "edge_tld/tracking", tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(kernel_cache, "__file__", str(tmp_path / "copy/kernel_cache.py"))
    before = kernel_cache.fingerprint.__wrapped__()

    def changes(name, pattern, replacement):
        file = tmp_path / "copy" / name
        original = file.read_text()
        edited, count = re.subn(pattern, replacement, original, flags=re.MULTILINE)
        assert count
        file.write_text(edited)
        after = kernel_cache.fingerprint.__wrapped__()
        file.write_text(original)
        return after != before

    return changes


def test_prose_and_plain_python_are_not_in_the_fingerprint(changes_fingerprint):
    assert not changes_fingerprint("features/hog.py", "^@kernel", "# A remark.\n\n@kernel  # and another")
    assert not changes_fingerprint("features/hog.py", r'"""(\w)', r'"""Reworded. \1')
    assert not changes_fingerprint("parameters.py", r"_tunable\(24,", "_tunable(32,")
    assert changes_fingerprint("features/hog.py", "^CLIP = ", "CLIP = 2 * ")
    for name in ("kernel.py", "lanes.py", "box.py", "compiler/entry.py", "compiler/vectors.py"):
        assert changes_fingerprint(name, "^from __future__", "edited = True\nfrom __future__"), name


def borrowed_constants():
    """The file and name of each constant that compiled code takes from another file."""
    for path in (ROOT / "edge_tld/tracking").rglob("*.py"):
        body = ast.parse(path.read_text()).body
        imports = [node for node in body if isinstance(node, ast.ImportFrom)]
        homes = {alias.name: node.module for node in imports for alias in node.names if alias.name.isupper()}
        for function in body:
            if {"kernel", "helper"} & set(map(ast.unparse, getattr(function, "decorator_list", ()))):
                for name in homes.keys() & {getattr(node, "id", None) for node in ast.walk(function)}:
                    yield "/".join(homes[name].split(".")[2:]) + ".py", name


def test_every_constant_that_a_kernel_takes_from_another_file_is_in_the_fingerprint(changes_fingerprint):
    constants = set(borrowed_constants())
    assert ("lanes.py", "LANES") in constants
    for file, name in constants:
        assert changes_fingerprint(file, rf"^(.*\b{name}\b.* = )", r"\g<1>2 * "), name


def test_an_upgrade_gets_a_directory_of_its_own(monkeypatch):
    before = kernel_cache.fingerprint.__wrapped__()
    monkeypatch.setattr(kernel_cache, "version", lambda package: "99")
    assert kernel_cache.fingerprint.__wrapped__() != before


def test_a_preset_is_warm_once_a_tracker_has_been_made(any_config, monkeypatch, tmp_path):
    Tracker(any_config)
    assert kernel_cache.is_warm(any_config)
    monkeypatch.setenv("EDGE_TLD_CACHE_DIR", str(tmp_path))
    assert not kernel_cache.is_warm(any_config)


def aged(directory, seconds):
    (directory / "inner").mkdir(parents=True)
    os.utime(directory, (time.time() - seconds,) * 2)
    return directory


def test_only_old_and_surplus_directories_of_ours_are_pruned(tmp_path):
    old = [aged(tmp_path / f"kernels-{number:016x}", (2 + number) * KEPT_SECONDS) for number in range(9)]
    foreign = aged(tmp_path / "kernels-of-mine", 99 * KEPT_SECONDS)
    assert claim(old[-1])
    assert set(tmp_path.iterdir()) == {*old[:KEPT_DIRECTORIES], old[-1], foreign}
    assert old[-1].stat().st_mtime > time.time() - KEPT_SECONDS


def test_directories_in_recent_use_are_all_kept(tmp_path):
    recent = [aged(tmp_path / f"kernels-{number:016x}", KEPT_SECONDS / 2) for number in range(9)]
    assert claim(recent[0])
    assert set(tmp_path.iterdir()) == set(recent)
