"""Whether a box is still in the picture. Beyond the edge its border is repeated, and a follower would cling to that."""

from __future__ import annotations

from edge_tld.tracking.box import Box
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.inputs import LEAST_VISIBLE


def in_view(picture: Picture, box: Box, share: float = LEAST_VISIBLE) -> bool:
    return box.share_within(picture.bounds) >= share
