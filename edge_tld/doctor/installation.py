"""What tools/install.sh sets up, and whose rights count."""

from __future__ import annotations

import os
import pwd
import subprocess
from dataclasses import dataclass
from pathlib import Path

NAME = "edge-tld"  # of the unit, its user and its group
CONFIG = Path("/etc/edge-tld/edge-tld.toml")
CACHE = Path("/var/cache/edge-tld")
UNIT = Path("/etc/systemd/system/edge-tld.service")
JOIN_GROUP = f"sudo usermod -aG {NAME} $USER, then log in again"


@dataclass(frozen=True)
class Account:
    """The user that the tracker will run as, who need not be the one that asks."""

    name: str
    uid: int
    groups: tuple[int, ...]

    @classmethod
    def of_service(cls) -> Account:
        user = pwd.getpwnam(NAME)
        return cls(NAME, user.pw_uid, tuple(os.getgrouplist(NAME, user.pw_gid)))

    @classmethod
    def own(cls) -> Account:
        return cls("$USER", os.getuid(), (os.getgid(), *os.getgroups()))

    def may_write(self, path: Path) -> bool:
        file = path.stat()
        shift = 6 if file.st_uid == self.uid else 3 if file.st_gid in self.groups else 0
        return self.uid == 0 or file.st_mode >> shift & 0o6 == 0o6


def ask_systemd(question: str, unit: str) -> str:
    """The answer to `is-active` or `is-enabled`; empty without systemd."""
    try:
        return subprocess.run(["systemctl", question, unit], capture_output=True, text=True, timeout=10).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""
