"""The tables of learners and methods that commands and settings can name. It imports nothing slow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from milstudio import learners


@dataclass(frozen=True)
class LearnerKind:
    """One row of the table of learners: its names, how to make one, and what it can do."""

    name: str
    title: str
    make: Callable[..., learners.Learner]
    sorts_photos: bool = False
    sparse: bool = False  # it rebuilds a bag from a few examples, which explain it, and updates online
    tensor: bool = False  # it fits a tensor over tuples of instances, and so has an `order` setting


HSR = LearnerKind(
    "hsr",
    "HSR-MIL",
    lambda **settings: learners.HSRMIL(**settings),
    sorts_photos=True,
    sparse=True,
)
_ROWS = (
    HSR,
    LearnerKind(
        "conmil", "ConMIL", lambda **settings: learners.ConMIL(**settings), sorts_photos=True, tensor=True
    ),
    LearnerKind("witness", "WitnessMIL", lambda: learners.WitnessMIL()),
    LearnerKind("sg-svm", "SG-SVM", lambda: learners.GraphSVM("sg-svm")),
    LearnerKind("migraph", "miGraph", lambda: learners.GraphSVM("migraph")),
    LearnerKind("mi-kernel", "MI-Kernel", lambda: learners.GraphSVM("mi-kernel")),
)
LEARNERS = {row.name: row for row in _ROWS}
PHOTO_LEARNERS = {row.name: row for row in _ROWS if row.sorts_photos}
DEFAULT_LEARNER = HSR


@dataclass(frozen=True)
class Method:
    """A way to sort photos: one learner as published, or the Combined stack of scorers built around it."""

    name: str
    title: str
    learner: LearnerKind
    published: bool  # whether the learner sorts alone, by the regions alone, or is one scorer of a stack
    about: str  # a description for the user


def _published(kind: LearnerKind) -> Method:
    about = (
        f"{kind.title} sorts by the photo's regions alone, and ConMIL's instance probabilities are the map."
    )
    return Method(kind.name, f"{kind.title} as published", kind, True, about)


def _combined(name: str, title: str, kind: LearnerKind) -> Method:
    about = (
        f"{kind.title} judges the whole photo. With deep features WitnessMIL, our own method, also finds "
        "the part that decides, and your labels weigh the two."
    )
    return Method(name, title, kind, False, about)


COMBINED = _combined("combined", "Combined", HSR)
#: The methods that the window offers, the quickest first.
METHODS = {row.name: row for row in (COMBINED, *map(_published, PHOTO_LEARNERS.values()))}
#: All methods, including those that only `--learner` can choose.
ALL_METHODS = METHODS | {
    row.name: row
    for row in (
        _combined(f"combined-{kind.name}", f"Combined, with {kind.title}", kind)
        for kind in PHOTO_LEARNERS.values()
        if kind is not HSR
    )
}
