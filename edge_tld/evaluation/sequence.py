"""A benchmark sequence: footage, and a line of ground truth for each of its frames."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_tld.evaluation.annotations import BenchmarkError
from edge_tld.sources.base import SourceError
from edge_tld.sources.image_folder import ImageFolder
from edge_tld.sources.playback import Recording
from edge_tld.sources.video_file import VideoFile
from edge_tld.tracking.frame import Frame


class Sequence(NamedTuple):
    name: str
    footage: Path  # a video, or a folder of images
    truth: np.ndarray  # 0-based x, y, w, h per frame, NaN where the target is absent
    first: int | None = None  # if only a part of the footage is labelled, its first frame, counting from 1

    @property
    def start(self) -> int:
        """The row of `truth` on which the target first appears."""
        return int(np.isnan(self.truth[:, 0]).argmin())

    def checked(self) -> Sequence:
        """Refuses footage that cannot match the labels. A video's length is known only after decoding it."""
        count = count_frames(self.footage)
        if count is not None and self.footage.is_dir():
            self._check_length(count)
        return self

    def frames(self) -> Iterator[Frame]:
        """A frame for each row of `truth`, valid until the next. A missing one is an error: it shifts every label."""
        skipped, count = (self.first or 1) - 1, 0
        with _opened(self.footage) as recording, contextlib.suppress(EOFError):
            while self.first is None or count < skipped + len(self.truth):
                recording.step()
                count += 1
                if skipped < count <= skipped + len(self.truth):
                    if (frame := recording.decode()) is None:
                        raise BenchmarkError(f"frame {count} of {self.footage} is damaged")
                    yield frame
        self._check_length(count)

    def _check_length(self, count: int) -> None:
        last = (self.first or 1) - 1 + len(self.truth)
        if count < last or (count > last and self.first is None):
            raise BenchmarkError(
                f"{self.footage} has {count} frames, but its ground truth ends at frame {last}: "
                "it needs a line for each frame, with NaN,NaN,NaN,NaN where the target is absent"
            )


def count_frames(footage: Path) -> int | None:
    with _opened(footage) as recording:
        return recording.frame_count


@contextlib.contextmanager
def _opened(footage: Path) -> Iterator[Recording]:
    try:
        with contextlib.closing(ImageFolder(footage) if footage.is_dir() else VideoFile(footage)) as recording:
            yield recording
    except SourceError as error:
        raise BenchmarkError(str(error)) from error
