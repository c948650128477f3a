"""What a source's name says, without opening it."""

from __future__ import annotations

import re
from pathlib import Path

KEYWORDS = ("csi", "demo")
_PREFIX = re.compile(r"""[\s"'<]*([a-z][a-z0-9+]*://|gst:)""", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"([\w.-]*|\[[0-9a-f:.]+\])(:[0-9]{1,5})?", re.IGNORECASE)
_READS_FILES = re.compile(r"(filesrc|splitmuxsrc|imagesequencesrc)\b|uri=\W?file:")
_MAY_HOLD_A_SECRET = re.compile(r"://|:.*@|(pw|pwd|pass\w*|token|key|secret)=", re.IGNORECASE)


def tidied(name: str) -> str:
    """A keyword, URL or pipeline without the capitals, spaces and quotes that came with it. A path is left alone."""
    if (keyword := name.strip().lower()) in KEYWORDS:
        return keyword
    if (found := _PREFIX.match(name)) is None:
        return name
    tail = name[found.end() :].strip()
    return found[1].lower() + (tail.rstrip("\"'>") if name[: found.start(1)].strip() else tail)


def is_stream(name: str) -> bool:
    return re.match(r"(?!file:)[a-z][a-z0-9+]*://", tidied(name)) is not None


def device_path(name: str) -> Path | None:
    """The camera that the name stands for, plugged in or not. A bare number is one, as it is in OpenCV."""
    if re.fullmatch(r"[0-9]{1,3}", name) and not Path(name).exists():
        return Path(f"/dev/video{name}")
    in_dev = name.startswith("/dev/") and not name.startswith("/dev/shm/")
    return Path(name) if in_dev else None


def is_recording(name: str) -> bool:
    """Whether it names a video file or a folder of images."""
    name = tidied(name)
    return not (name in KEYWORDS or name.startswith("gst:") or is_stream(name) or device_path(name))


def is_played_back(name: str) -> bool:
    """Whether its pictures cannot be of what a vehicle sees now: a recording, the demo, or a pipeline of files."""
    name = tidied(name)
    return name == "demo" or is_recording(name) or (name.startswith("gst:") and bool(_READS_FILES.search(name)))


def may_hold_a_secret(text: str) -> bool:
    return _MAY_HOLD_A_SECRET.search(text) is not None


def without_secrets(name: str) -> str:
    """The name as it may be logged or shown. Cameras take passwords anywhere in a URL or a pipeline."""
    name = tidied(name)
    if name.startswith("gst:"):
        return re.sub(r"(?s)(gst:\w*).+", r"\1 ...", name) if may_hold_a_secret(name) else name
    if is_stream(name):
        scheme, _, tail = name.partition("://")
        authority = re.split(r"[/?#]", tail)[0]
        host = authority.rpartition("@")[2]
        # With an @ further on, what looks like the host may be the start of a password that has a slash in it.
        is_certain = "@" not in tail[len(authority) :] and _HOST_AND_PORT.fullmatch(host)
        return f"{scheme}://{host if is_certain else '***'}"
    path = name.removeprefix("file://")
    return "*** (it may hold a password)" if may_hold_a_secret(path) and not Path(path).exists() else name
