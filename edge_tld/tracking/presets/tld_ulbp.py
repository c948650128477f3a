"""`tld-ulbp`: the LBP paper's section 3, in which the recognition module chooses TLD's third stage."""

from __future__ import annotations

import dataclasses

from edge_tld.tracking.box import Box
from edge_tld.tracking.config import TrackerConfig
from edge_tld.tracking.features.grey_patch import GreyPatch
from edge_tld.tracking.features.ulbp import Ulbp
from edge_tld.tracking.parts import Parts
from edge_tld.tracking.presets.tld import with_third_stage
from edge_tld.tracking.verify.recognition import Recognition


def assemble(config: TrackerConfig, box: Box) -> Parts:
    recognition = Recognition()
    tld = with_third_stage(config, box, recognition, max(GreyPatch.size, Ulbp.size))
    return dataclasses.replace(tld, learners={**tld.learners, "recognition": recognition})
