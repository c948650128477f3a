"""The folder of recorded flights: what a flight holds, and which to delete to make room."""

from __future__ import annotations

import contextlib
import fcntl
import logging
import re
import shutil
import time
from pathlib import Path

from edge_tld.service import places
from edge_tld.settings.video import RecordSettings

log = logging.getLogger(__name__)

FORMAT_KEY, FORMAT = "edge_tld_flight", 1
DESCRIPTION, FRAMES, REPORTS, COMMANDS = "flight.json", "frames.jsonl", "reports.jsonl", "commands.jsonl"
VIDEO, BARE_VIDEO = "video.mkv", "video.h264"
MEGABYTE = 10**6
_NAME = re.compile(r"flight-(\d{4,})-\d{8}-\d{6}")
_OWN_FILE = re.compile(r"(frames|reports|commands)\.jsonl|video\.(mkv|h264)|target-\d+\.npz|flight\.json")


class NoRoomError(OSError):
    pass


def target_name(number: int) -> str:
    return f"target-{number}.npz"


def size_of(flight: Path) -> int:
    return sum(path.lstat().st_size for path in _own_files(flight))


class FlightFolder:
    """Flights are numbered, because a board's clock may be wrong. One that has been renamed is no longer ours."""

    def __init__(self, settings: RecordSettings) -> None:
        self.path = (settings.folder or places.state_directory() / "flights").expanduser().absolute()
        self.cap = settings.max_megabytes * MEGABYTE
        self._least_free = settings.min_free_megabytes * MEGABYTE
        self._earlier: list[tuple[Path, int]] = []  # oldest first, with their sizes

    def new_flight(self) -> Path:
        self.path.mkdir(parents=True, exist_ok=True)
        numbered = sorted((int(found[1]), path) for path in self.path.iterdir() if (found := _NAME.match(path.name)))
        self._earlier = [(path, size_of(path)) for _, path in numbered if _is_finished_flight(path)]
        self.make_room(0)
        number = numbered[-1][0] + 1 if numbered else 1
        flight = self.path / f"flight-{number:04}-{time.strftime('%Y%m%d-%H%M%S')}"
        flight.mkdir()
        return flight

    def make_room(self, used: float) -> None:
        """Deletes the oldest flights, to stay within the limits with `used` bytes more, unless that would not do."""
        held = sum(size for _, size in self._earlier)
        lacking = self._least_free - shutil.disk_usage(self.path).free
        if lacking > held:
            raise NoRoomError(f"less than {self._least_free / MEGABYTE:.0f} MB is free on the disk")
        excess = max(lacking, held + used - self.cap)
        while excess > 0 and self._earlier:
            flight, size = self._earlier.pop(0)
            excess -= size
            if _is_finished_flight(flight):  # it may have been renamed since
                _delete(flight)


def _own_files(flight: Path) -> list[Path]:
    return [path for path in flight.iterdir() if _OWN_FILE.fullmatch(path.name)]


def _is_finished_flight(path: Path) -> bool:
    if not _NAME.fullmatch(path.name) or path.is_symlink():
        return False
    try:
        with (path / DESCRIPTION).open("rb") as description:
            fcntl.flock(description, fcntl.LOCK_SH | fcntl.LOCK_NB)  # another run may be recording it
            return FORMAT_KEY.encode() in description.read(100)
    except OSError:
        return False


def _delete(flight: Path) -> None:
    log.info("deleting the oldest flight, %s, to make room", flight.name)
    for path in sorted(_own_files(flight), key=lambda path: path.name == DESCRIPTION):
        path.unlink()
    with contextlib.suppress(OSError):  # it holds somebody's notes
        flight.rmdir()
