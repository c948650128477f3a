"""Targets that are kept by name across reboots, and photos of them. No save ever destroys another."""

from __future__ import annotations

import contextlib
import itertools
import logging
import os
import tempfile
import threading
import unicodedata
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from edge_tld.commands import Command, Save
from edge_tld.faults import describe
from edge_tld.service.control.command_queue import refuse
from edge_tld.service.places import targets_directory
from edge_tld.service.warm_up import fill_cache
from edge_tld.target_file import read_target, write_target
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.snapshot import Snapshot

if TYPE_CHECKING:
    import numpy as np

    from edge_tld.tracker import Tracker

log = logging.getLogger(__name__)

DEFAULT_NAME = "target"
SUFFIX = ".npz"
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
MAX_NAME_CHARACTERS, MAX_NAME_BYTES = 60, 200
MAX_WAITING = 4  # saves and lists
MAX_JPEG_MEGAPIXELS, MAX_MEGAPIXELS = 250, 16  # only a JPEG can be decoded at a smaller size
_PICTURE_SIDE = 640  # a larger photo is reduced, but not below this
_NICENESS = 10  # on Linux this is one thread's, so that decoding a photo leaves a shared core to the loop
_JOINERS = "\u200c\u200d"  # Indic and Persian words need them


class TargetError(ValueError):
    """A saved target or a picture is missing, or cannot be used."""


class SavedTarget(NamedTuple):
    name: str
    path: Path
    saved: float  # Unix seconds


def checked_name(name: str) -> str:
    """The name as it is kept. Raises ValueError for one that could point anywhere else."""
    stem = unicodedata.normalize("NFC", name).strip().removesuffix(SUFFIX)
    if not 1 <= len(stem) <= MAX_NAME_CHARACTERS or len(stem.encode(errors="replace")) > MAX_NAME_BYTES:
        raise ValueError(f"a target's name has 1 to {MAX_NAME_CHARACTERS} characters, in {MAX_NAME_BYTES} bytes")
    for index, character in enumerate(stem):
        allowed = "_" if index == 0 else f"_ -{_JOINERS}"
        if unicodedata.category(character)[0] not in "LMN" and character not in allowed:
            place = "hold" if index else "start with"
            raise ValueError(f"a target's name cannot {place} {character!r}: use letters, digits, spaces, - and _")
    return stem


def listing() -> list[SavedTarget]:
    """Newest first. A photo in the folder is named with its suffix."""
    found = []
    for path in targets_directory().glob("[!.]*"):
        with contextlib.suppress(OSError):  # it may be deleted meanwhile
            if path.suffix == SUFFIX or is_picture(path):
                found.append(SavedTarget(path.name.removesuffix(SUFFIX), path, path.stat().st_mtime))
    return sorted(found, key=lambda target: target.saved, reverse=True)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def as_typed_here(name: str) -> str:
    """A name from the command line or the configuration, which may also mean a file in the working directory."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for an unknown user)
    return str(path.absolute()) if "/" in name or (path.suffix and os.path.isfile(path)) else name  # noqa: PTH113


def find(name_or_path: str) -> Path:
    """Raises TargetError if there is no such file."""
    if "/" in name_or_path:
        if not os.path.isfile(name_or_path):  # noqa: PTH113 (pathlib's raises where it may not look)
            raise TargetError(f"the service sees no file at {name_or_path}: put it in {targets_directory()}")
        return Path(name_or_path)
    targets = listing()
    wanted = unicodedata.normalize("NFC", name_or_path).strip().removesuffix(SUFFIX)
    for target in targets:
        if unicodedata.normalize("NFC", target.name) == wanted:
            return target.path
    names = ", ".join(target.name for target in targets[:5]) + ", ..." * (len(targets) > 5)
    raise TargetError(f"there is no saved target or picture named {wanted!r:.70}; saved so far: {names or 'none'}")


def open_target(name_or_path: str, config: TrackerConfig, should_stop: Callable[[], bool] = lambda: False) -> Tracker:
    """A tracker that searches for it. `config` is for a picture: a saved target has its own. Raises TargetError."""
    from edge_tld.tracker import Tracker

    path = find(name_or_path)
    try:
        if is_picture(path):
            return Tracker.from_picture(read_picture(path), config)
        fill_cache(read_target(path).config, should_stop)
    except (OSError, ValueError) as error:
        raise TargetError(f"cannot load the target in {path}: {describe(error)}") from error
    if should_stop():
        raise TargetError("the service is stopping")
    try:
        return Tracker.load(path)
    except (OSError, ValueError) as error:  # these name the file
        raise TargetError(str(error)) from error


def read_picture(path: Path) -> np.ndarray:
    import cv2
    import imagesize  # type: ignore[import-untyped]

    width, height = imagesize.get(path)  # a small file can unpack to gigabytes
    most = MAX_JPEG_MEGAPIXELS if path.suffix.lower() in (".jpg", ".jpeg") else MAX_MEGAPIXELS
    if width * height > most * 1e6:
        raise ValueError(f"it is {width}x{height}, and may have at most {most} megapixels")
    modes = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}
    mode = next((modes[factor] for factor in modes if min(width, height) >= factor * _PICTURE_SIDE), cv2.IMREAD_COLOR)
    if min(width, height) < 1 or (picture := cv2.imread(str(path), mode)) is None:
        raise ValueError("it is damaged, or is not a picture")
    return picture


class TargetStore:
    """Reads and writes on a thread of its own, in order, since an SD card can take seconds."""

    def __init__(self, config: TrackerConfig | None = None) -> None:
        self._config = config or TrackerConfig()
        self._worker = ThreadPoolExecutor(1, "targets", os.nice, (_NICENESS,))
        self._room = threading.Semaphore(MAX_WAITING)
        self._closing = threading.Event()

    def load(self, name_or_path: str) -> Future[Tracker]:
        return self._worker.submit(open_target, name_or_path, self._config, self._closing.is_set)

    def save(self, tracker: Tracker, command: Save) -> None:
        """Raises ValueError, or answers the command once the file is safe."""
        name, snapshot = None if command.name is None else checked_name(command.name), tracker.snapshot()
        self._answer_later(command, lambda: _write(name, snapshot))

    def list(self, command: Command) -> None:
        self._answer_later(
            command, lambda: {"targets": [{**one._asdict(), "path": str(one.path)} for one in listing()]}
        )

    def close(self) -> None:
        self._closing.set()
        self._worker.shutdown()

    def _answer_later(self, command: Command, work: Callable[[], dict[str, object]]) -> None:
        def answer() -> None:
            try:
                command.answer(None, **work())
            except OSError as error:
                refuse(command, f"cannot write to {targets_directory()}: {error.strerror}")
            finally:
                self._room.release()

        if not self._room.acquire(blocking=False):
            raise ValueError("earlier saves are still being written")
        self._worker.submit(answer)


def _write(name: str | None, snapshot: Snapshot) -> dict[str, object]:
    folder, kept = targets_directory(), None
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as drafts:
        write_target(draft := Path(drafts, f"draft{SUFFIX}"), snapshot)
        path = _reserve(DEFAULT_NAME) if name is None else folder / f"{name}{SUFFIX}"
        if name is not None and path.exists():
            kept = path.replace(_reserve(f"{name}.previous")).stem
        draft.replace(path)
    log.info("target saved as %s%s", path, f", and the earlier one is kept as {kept}" if kept else "")
    return {"name": path.stem, "path": str(path), "kept": kept}


def _reserve(stem: str) -> Path:
    """The first free name of `stem`, `stem-2` and so on, as an empty file that no other run can take."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    while True:
        with contextlib.suppress(FileExistsError):
            (path := targets_directory() / f"{next(names)}{SUFFIX}").touch(exist_ok=False)
            return path
