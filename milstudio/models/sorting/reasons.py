"""Why a photo got its scores."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from milstudio.arrays import Floats


class Vote(NamedTuple):
    """One scorer's part in a prediction."""

    title: str
    share: float  # its part of the say in predictions, measured over the labelled photos
    best: int  # the class that it would choose by itself


@dataclass(frozen=True, eq=False)
class Reasons:
    """A photo's class probabilities, and what that very computation rested on."""

    scores: dict[int, float]
    held_out: bool  # it is an example, and was scored without itself and its burst
    alone: bool  # it is an example that cannot be held out, since its class has no other
    votes: tuple[Vote, ...] = ()
    evidence: Counter[int] = field(default_factory=Counter)  # the weight of each example in the scores
    residuals: dict[int, float] = field(default_factory=dict)  # HSR-MIL's, by class
    graph: Floats | None = None  # HSR-MIL's, if it sorts by regions: (regions, regions)
    together: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by class: the deciding regions
    by_name: bool = False  # its likeliest class is known by name only

    def with_evidence(self, weights: Mapping[int, float], share: float) -> "Reasons":
        """Return a copy with one scorer's positive `weights` of examples added, times its `share`."""
        added = Counter({photo: share * weight for photo, weight in weights.items() if weight > 0})
        return replace(self, evidence=self.evidence + added)
