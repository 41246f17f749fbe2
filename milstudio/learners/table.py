"""The table of learners that commands and settings can name. It imports nothing slow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from milstudio import learners


@dataclass(frozen=True)
class LearnerKind:
    name: str
    title: str
    make: Callable[..., learners.Learner]
    sorts_photos: bool = False
    sparse: bool = False  # it rebuilds a bag from a few examples, which explain it, and has a sparsity
    tensor: bool = False  # it has an order
    incremental: bool = False  # one more label costs a small part of a fit
    weighs_regions: bool = False  # it sorts photos better if their regions are weighted by importance


HSR = LearnerKind(
    "hsr",
    "HSR-MIL",
    lambda **settings: learners.HSRMIL(**settings),
    sorts_photos=True,
    sparse=True,
    incremental=True,
    weighs_regions=True,
)
_ROWS = (
    HSR,
    LearnerKind(
        "conmil", "ConMIL", lambda **settings: learners.ConMIL(**settings), sorts_photos=True, tensor=True
    ),
    LearnerKind("sg-svm", "SG-SVM", lambda: learners.GraphSVM("sg-svm")),
    LearnerKind("migraph", "miGraph", lambda: learners.GraphSVM("migraph")),
    LearnerKind("mi-kernel", "MI-Kernel", lambda: learners.GraphSVM("mi-kernel")),
)
LEARNERS = {row.name: row for row in _ROWS}
PHOTO_LEARNERS = {row.name: row for row in _ROWS if row.sorts_photos}
DEFAULT_LEARNER = HSR
