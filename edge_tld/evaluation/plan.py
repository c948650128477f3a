"""What an evaluation runs. Importing this module loads no image library."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeVar

TRIALS = (
    *("plain", "tap", "loose"),
    *("cutaway", "occlude", "gone", "vanish", "turn", "haze"),
    *("light", "slow", "cast", "zoom", "freeze", "graphics", "hot"),
)
VARIATIONS = ("jittered", "mirrored", "backwards", "later")
TRIAL_FRAMES = 300
MIN_RATE, MAX_RATE = 0.1, 1000.0

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(frozen=True)
class Plan:
    trials: tuple[str, ...] = ("plain",)
    starts: int = 1  # the first is the published one
    variations: tuple[str, ...] = VARIATIONS  # the further starts take these in turn
    frames: int | None = None  # of each clip. Without it `plain` is whole, and the others have TRIAL_FRAMES
    seed: int = 0
    only: tuple[str, ...] = ()  # patterns of sequences' names; the rest still serve as other scenery

    def variation(self, start: int) -> str | None:
        return self.variations[(start - 1) % len(self.variations)] if start else None


def is_named(name: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern such as `car*` fits the sequence or one of its folders, in any letter case."""
    return any(fnmatchcase(f"/{name}/".casefold(), f"*/{pattern.strip('/')}/*".casefold()) for pattern in patterns)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
