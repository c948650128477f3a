"""How much a box looks like the target, as log-odds. tools/fit_verifier.py fits the cues' weights."""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Mapping
from importlib import resources

import numpy as np

from edge_tld.tracking.detect.cascade import Cascade
from edge_tld.tracking.features.appearance import Appearance
from edge_tld.tracking.features.picture import Picture
from edge_tld.tracking.learn.bystanders import Bystanders
from edge_tld.tracking.learn.discriminant import project
from edge_tld.tracking.learn.identity import IdentityCheck
from edge_tld.tracking.parameters import Parameters
from edge_tld.tracking.parts import Followed, Look

WEIGHTS: dict[str, dict[str, float]] = json.loads((resources.files(__package__) / "verifier.json").read_bytes())
USUAL_SIMILARITY, OTHER = 0.55, 0.48  # relative


class Verifier:
    """The filter's peak cannot tell the target from a look-alike, and the object model can slide off it by degrees.

    So the networks are asked too. Some cues are judged against what is usual for this target.
    """

    def __init__(self, parameters: Parameters, detector: Cascade) -> None:
        self._learning, self._detector = parameters.learning, detector
        self.identity, self.bystanders = IdentityCheck(parameters.refiner, detector.model), Bystanders(Appearance.size)
        emphasis = vars(parameters.emphasis)
        self._weights = {
            model: {cue: weight * emphasis.get(cue, 1) for cue, weight in WEIGHTS[model].items()}
            for model in ("quick", "full")
        }
        self._finds, self._on_probation = 0, False
        self._usual = np.array([0, 6.5, 3, 0, 0.8], np.float32)  # seconds seen, distance, sameness, contrast, palette

    def glance(self, picture: Picture, followed: Followed) -> Look:
        """By the quick cues alone."""
        assert followed.response is not None
        assert followed.peak is not None
        response, inside = followed.response, picture.share_inside(followed.pose)
        vector, match = self._detector.examine(picture, followed.pose)
        match = self.bystanders.include(vector, match)
        _, usual_distance, _, _, usual_palette = self._usual.tolist()
        cues = {
            "bias": 1.0,
            "strength": math.log(min(max(followed.strength, 0.1), 1.2)),
            "peak": min(followed.peak.height, 0.6) - 0.3,
            "second_peak": min(response.second.height / max(response.best.height, 1e-3), 1.0),
            "relative": min(match.relative, 0.75) - USUAL_SIMILARITY,
            "conservative": min(match.conservative, 0.75) - USUAL_SIMILARITY,
            "novelty": max(math.log((match.settled + 2) / (usual_distance + 2)), -0.2),
            "palette": min(max(followed.palette - usual_palette, -0.45), 0.0),
            "outside": 1 - inside,
        }
        return Look(followed, self._odds("quick", cues), inside, 0.0, 0.0, cues, vector, match)

    def scrutinise(
        self, picture: Picture, look: Look, in_doubt: bool = True, earlier: Look | None = None, seconds: float = 0.0
    ) -> Look:
        """Add the networks' cues. `earlier` is the same track's last such look, `seconds` ago."""
        assert look.cues is not None
        assert look.vector is not None
        assert look.match is not None
        if not self.identity.ready():
            return look
        cues, refinement = self.identity.cues(picture.view(look.followed.pose), look.match.slot, in_doubt)
        cues |= look.cues
        cues["faded"] = min(math.log(cues["contrast"] / (self._usual.item(3) or cues["contrast"])), 0.0)
        cues["discriminant"] = min(max(project(*self._detector.model.samples(), look.vector), -0.5), 1.0) - 0.5
        identity = _weigh(WEIGHTS["identity"], cues)
        if earlier is not None:
            identity += (earlier.identity - identity) * math.exp(-seconds / self._learning.identity_seconds)
        odds = self._odds("full", cues, identity)
        return Look(
            look.followed, odds, look.inside, cues["covered"], identity, cues, look.vector, look.match, refinement
        )

    def carry_over(self, look: Look, earlier: Look) -> Look:
        """A glance, with the networks' cues from an earlier look."""
        assert look.cues is not None
        assert earlier.cues is not None
        cues = {**earlier.cues, **look.cues}
        odds = self._odds("full", cues, earlier.identity) if "same" in cues else look.odds
        return Look(look.followed, odds, look.inside, earlier.covered, earlier.identity, cues, look.vector, look.match)

    def confidence(self, look: Look, belief: float, on_probation: bool) -> float:
        """The chance that a reported box is on the target."""
        self._finds += on_probation and not self._on_probation
        self._on_probation = on_probation
        odds = _weigh(WEIGHTS["confidence"], self.risks(look, belief, on_probation))
        return 0.5 + 0.5 * math.tanh(odds / 2)

    def risks(self, look: Look, belief: float, on_probation: bool) -> dict[str, float]:
        """A box that looks right may still be wrong, if the model has slid onto something else."""
        cues, (seconds, distance, sameness, *_) = look.cues or {}, self._usual.tolist()
        return {
            "bias": 1.0,
            "belief": belief,
            "identity": look.identity,
            "on_probation": float(on_probation),
            "second_peak": cues["second_peak"],
            "same": cues.get("same", 0.0),
            "usual_sameness": sameness,
            "usual_distance": distance,
            "finds": math.log1p(min(self._finds, 3)),
            "age": math.log1p(min(seconds, 10.0)),
        }

    def learn(self, look: Look, seconds: float) -> None:
        assert look.cues is not None
        assert look.match is not None
        seen, distance, sameness, contrast, palette = self._usual.tolist()
        at_first = seconds / (seen + 2 * seconds)
        rate = max(-math.expm1(-seconds / self._learning.usual_seconds), at_first)
        slow_rate = max(-math.expm1(-seconds / self._learning.lasting_seconds), at_first)
        self._usual[:] = (
            seen + seconds,
            distance + rate * (look.match.settled - distance),
            sameness + slow_rate * (look.cues.get("same", sameness) - sameness),
            contrast + (slow_rate if contrast else 1) * (look.cues.get("contrast", contrast) - contrast),
            palette + rate * (look.followed.palette - palette),
        )

    def memory(self) -> dict[str, np.ndarray]:
        return {"usual": self._usual}

    def _odds(self, model: str, cues: Mapping[str, float], identity: float = math.inf) -> float:
        """A regression has one slope for a cue, but some news is worse than it predicts.

        One is being nearer to a known look-alike. The other is the networks' denial, since a model that has slid off
        the target vouches for what it has learnt.
        """
        learning = self._learning
        other = learning.known_other * min(cues["relative"] + USUAL_SIMILARITY - OTHER, 0.0)
        return _weigh(self._weights[model], cues) + other + learning.denial * min(identity - learning.denied, 0.0)


def _weigh(weights: Mapping[str, float], cues: Mapping[str, float]) -> float:
    return sum(map(operator.mul, weights.values(), map(cues.__getitem__, weights)))
