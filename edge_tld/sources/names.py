"""What a source's name says, without opening it."""

from __future__ import annotations

import re
from pathlib import Path


def is_stream(name: str) -> bool:
    return re.match(r"(?!file:)[a-z][a-z0-9+]*://", name) is not None


def device_path(name: str) -> Path | None:
    """The camera that the name stands for, plugged in or not. A bare number is one, as it is in OpenCV."""
    if re.fullmatch(r"[0-9]{1,3}", name) and not Path(name).exists():
        return Path(f"/dev/video{name}")
    in_dev = name.startswith("/dev/") and not name.startswith("/dev/shm/")
    return Path(name) if in_dev else None


def without_secrets(name: str) -> str:
    """The name as it may be logged or shown: streams carry passwords before the host, in queries and in properties."""
    name = re.sub(r"://\S*@", "://***@", name)
    name = re.sub(r"(://[^\s?]*\?)\S+", r"\1***", name)
    return re.sub(r"""((?:pw|passphrase|password)=)("[^"]*"|'[^']*'|\S+)""", r"\1***", name)
