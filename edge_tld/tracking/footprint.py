"""Counting the bytes that an object holds in arrays."""

from __future__ import annotations

import gc

import numpy as np


def footprint(root: object) -> int:
    """The size of every array that can be reached through our own objects and plain containers, each counted once."""
    pending, seen, total = [root], {id(root)}, 0
    while pending:
        item = pending.pop()
        if isinstance(item, np.ndarray):
            total += item.nbytes if item.base is None else 0
            held = [item.base]
        else:
            ours = item is root or type(item).__module__.startswith("edge_tld.")
            held = gc.get_referents(item) if ours or isinstance(item, (dict, list, tuple)) else []
        new = {id(one): one for one in held if id(one) not in seen}
        seen.update(new)
        pending += new.values()
    return total
