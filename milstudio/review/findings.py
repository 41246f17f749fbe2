"""What `explain` finds out about a photo. Quick to import."""

from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Floats, Pixels
from milstudio.features.regions import OUTSIDE, Parts


@dataclass(frozen=True)
class Evidence:
    photo: int
    class_id: int
    coefficient: float


@dataclass(frozen=True, eq=False)
class SparseReasons:
    """Why HSR-MIL chose a class."""

    evidence: list[Evidence]  # largest first
    residuals: dict[int, float]  # by class
    graph: Floats  # (regions, regions)


@dataclass(frozen=True, eq=False)
class Crop:
    photo: int
    pixels: Pixels
    value: float


@dataclass(frozen=True, eq=False)
class ConceptReasons:
    """Why ConMIL lights a region."""

    similar: list[Crop]
    strongest: list[Crop]
    pairs: list[Crop]


@dataclass(frozen=True, eq=False)
class Detail:
    photo: int
    parts: Parts
    outlines: list[list[Floats]]
    centres: Floats
    maps: dict[int, Floats]  # by class, each part's probability
    reasons: SparseReasons | None
    second_opinion: dict[int, float]  # for a labelled photo, the class probabilities by the other labels

    def region_probabilities(self, class_id: int) -> Floats:
        """The mean of a class's map over each region."""
        areas = np.bincount(self.parts.map.ravel(), minlength=OUTSIDE + 1)[: len(self.parts.region_of)]
        return np.bincount(self.parts.region_of, areas * self.maps[class_id]) / np.bincount(
            self.parts.region_of, areas
        )
