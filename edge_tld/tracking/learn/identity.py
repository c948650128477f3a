"""What the two networks say of a box: whether it holds the target as it was chosen, and whether it holds an object."""

from __future__ import annotations

import math
import operator

import numpy as np

from edge_tld.tracking.detect.object_model import ObjectModel
from edge_tld.tracking.networks.crop import box_contrast
from edge_tld.tracking.networks.fitter import Fitter
from edge_tld.tracking.networks.refiner import Refinement, Refiner, Template
from edge_tld.tracking.parameters import RefinerParameters

SUREST = 5.0  # log-odds; the refiner has seen no video, so it is not believed beyond this
CLEAR_OBJECT = 1.5  # the fitter's log-odds, beyond which it has no more to say


class IdentityCheck:
    """The first view never changes, so a model that has slid off the target cannot take this check along.

    A later view stands in for it only once the track has outlived that by seconds: a target may change by degrees, but
    a slide is quicker.
    """

    def __init__(self, parameters: RefinerParameters, model: ObjectModel) -> None:
        self._parameters, self._model, self._clock = parameters, model, model.memory()["clock"]
        self._refiner, self._fitter = Refiner(), Fitter()
        self._first, self._later = Template.blank(), Template.blank()
        self._first_objectness: float | None = None  # None until the first view has been looked at
        self._later_stored: float | None = None  # when its view was, on the model's clock

    def ready(self) -> bool:
        """A file of format 1 has no first view."""
        if self._first_objectness is None and (view := self._model.view(0)[1]).any():
            self._first, self._first_objectness = self._refiner.template(view), self._fitter.answer(view)[1]
        return self._first_objectness is not None

    def replace_first_view(self) -> None:
        """Call it before the object model's changes. The old one is still a true view of the target."""
        if self._later_stored is None and self.ready():
            self._first, self._later, self._later_stored = self._later, self._first, -math.inf
        self._first_objectness = None

    def cues(self, view: np.ndarray, slot: int, in_doubt: bool) -> tuple[dict[str, float], Refinement]:
        """And the refiner's box, by the first view. `slot` is the model's most similar settled view."""
        assert self._first_objectness is not None
        parameters, features = self._parameters, self._refiner.describe(view)
        refinement = best = self._refiner.compare(features, self._first)
        if refinement.same < parameters.unlike_first and self._has_later(slot):
            best = max(refinement, self._refiner.compare(features, self._later), key=operator.attrgetter("same"))
        asked = in_doubt and best.same < parameters.first_is_enough
        objectness = self._fitter.answer(view)[1] if asked else self._first_objectness
        return {
            "same": min(max(best.same, -SUREST), SUREST),
            "spread": math.log(sum(best.spreads) / 0.25),
            "covered": best.covered,
            "contrast": box_contrast(view),
            # No more is asked of it than the first view had, since a patch of roof is as good a target as any.
            "objectness": min(objectness - min(self._first_objectness, 0.0), CLEAR_OBJECT),
        }, refinement

    def _has_later(self, slot: int) -> bool:
        proof, held = self._parameters.proven_seconds, self._later_stored
        proven_by = self._clock.item() - proof
        # The nearest view of a target that keeps changing is never old enough.
        if self._model.view(slot)[0] >= proven_by and (held or 0.0) < proven_by - proof:
            slot = self._model.newest_positive(before=proven_by)
        stored, view = self._model.view(slot)
        if slot and stored < proven_by and stored != held and view.any():
            self._later, self._later_stored = self._refiner.template(view), stored
        return self._later_stored is not None
