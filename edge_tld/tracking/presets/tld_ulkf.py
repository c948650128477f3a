"""`tld-ulkf`: the LBP paper's section 4, in which the Kalman filter bounds the search of `tld-ulbp`."""

from __future__ import annotations

import dataclasses

from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.detect.grid_searches import ConstrainedSearch
from edge_tld.tracking.detect.scale_grid import ScaleGrid
from edge_tld.tracking.parts import Parts
from edge_tld.tracking.presets import tld_ulbp


def assemble(config: TrackerConfig, box: Box) -> Parts:
    ulbp = tld_ulbp.assemble(config, box)
    return dataclasses.replace(ulbp, search=ConstrainedSearch(ScaleGrid(ulbp.detector.scanner, box), ulbp.detector))
