"""Finds sequences in folders laid out as OTB, UAV123 and Kalal's TLD data set are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from edge_tld.evaluation.annotations import BenchmarkError, read_text, read_truth
from edge_tld.evaluation.sequence import Sequence, count_frames
from edge_tld.sources.image_folder import SUFFIXES as IMAGE_SUFFIXES

VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm"}
_TRUTH_NAME = re.compile(r"groundtruth(?:_rect)?(?:\.(?P<target>\d+))?\.txt|(?P<kalal>gt\.txt)", re.IGNORECASE)
# OTB labels only a part of these. The number is the first frame of that part.
_OTB_PARTS = {"david": 300, "diving": 1, "football1": 1, "freeman3": 1, "freeman4": 1}
_UAV_PART = re.compile(
    r"'name'\s*,\s*'([^']*)'\s*,\s*'path'\s*,\s*'([^']*)'\s*,\s*'startFrame'\s*,\s*(\d+)\s*,\s*'endFrame'\s*,\s*(\d+)"
)


def find_sequences(roots: Iterable[Path]) -> list[Sequence]:
    """Every sequence in or under these folders, each named by its path from the folder that holds them all."""
    found: dict[Path, Sequence] = {}
    for root in roots:
        own = {Path(sequence.name): sequence for sequence in _search(Path(os.path.abspath(root)), set())}  # noqa: PTH100, keeps the names of links
        if not own:
            raise BenchmarkError(
                f"no sequence under {root}: expected folders with groundtruth_rect.txt (OTB) or gt.txt (Kalal), "
                "or anno beside data_seq (UAV123)"
            )
        found |= own
    top = os.path.commonpath([path.parent for path in found])
    return [found[path]._replace(name=path.relative_to(top).as_posix()) for path in sorted(found)]


def _search(folder: Path, visited: set[Path]) -> Iterator[Sequence]:
    if folder.resolve() in visited:  # links may form a loop
        return
    visited.add(folder.resolve())
    entries = _entries(folder)
    if (folder / "anno").is_dir() and (folder / "data_seq").is_dir():
        yield from _uav123(folder)
    elif labels := [label for entry in entries if (label := _TRUTH_NAME.fullmatch(entry.name))]:
        yield from _labelled_folder(folder, labels)
    else:
        for entry in filter(Path.is_dir, entries):
            yield from _search(entry, visited)


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def _labelled_folder(folder: Path, labels: list[re.Match[str]]) -> Iterator[Sequence]:
    if len({label["target"] for label in labels}) < len(labels):
        raise BenchmarkError(f"{folder} holds {' and '.join(label[0] for label in labels)}: keep one")
    footage = _footage(folder)
    for label in labels:
        path = folder / label[0]
        if label["target"] and not read_text(path).strip():  # as OTB's Human4 has
            continue
        truth = read_truth(path, corners=bool(label["kalal"]))
        name = f"{folder}-{label['target']}" if label["target"] else str(folder)
        first = _OTB_PARTS.get(folder.name.lower())
        is_part = first is not None and (count_frames(footage) or 0) > len(truth)
        yield Sequence(name, footage, truth, first if is_part else None).checked()


def _footage(folder: Path) -> Path:
    entries = _entries(folder)
    videos = [entry for entry in entries if entry.suffix.lower() in VIDEO_SUFFIXES]
    images = sum(entry.suffix.lower() in IMAGE_SUFFIXES for entry in entries)
    if (folder / "img").is_dir():
        return folder / "img"
    if images > 1:  # a single one is a thumbnail
        return folder
    if len(videos) != 1:
        raise BenchmarkError(f"{folder} needs an img folder, images or one video, and has {len(videos)} videos")
    return videos[0]


def _uav123(root: Path) -> Iterator[Sequence]:
    """Long recordings are cut into several sequences, and only configSeqs.m says where."""
    config = root / "configSeqs.m"
    listed = _UAV_PART.findall(read_text(config)) if config.exists() else []
    parts = {
        (name, int(last) - int(first) + 1): (PureWindowsPath(path).name, int(first))
        for name, path, first, last in listed
    }
    for path in sorted(root.glob("anno/*/[!.]*.txt")):
        truth = read_truth(path)
        recording, first = parts.get((path.stem, len(truth)), (path.stem, None))
        # UAV20L has labels of its own, and shares UAV123's frames.
        places = [root / "data_seq" / subset / recording for subset in (path.parent.name, "UAV123")]
        footage = next(filter(Path.is_dir, places), None)
        if footage is None:
            raise BenchmarkError(f"{path}: no frames in {places[0]}, and {config} names no part of that length")
        yield Sequence(str(root / path.parent.name / path.stem), footage, truth, first).checked()
