"""Photos as another tool's file lists them, before they are matched with a folder's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from milstudio.arrays import Floats
from milstudio.errors import InputError
from milstudio.project.records import Doubt

BLANK = "empty"  # what a detector's empty frames are called, unless the project has its own name


@dataclass(frozen=True, eq=False)
class ListedObject:
    name: str  # of its class
    edges: Sequence[float]  # left, top, right and bottom. Those of a point coincide.
    where: str  # in the file, for messages
    rings: Sequence[Floats] = ()  # of its outline, each (corners, 2)
    confidence: float | None = None  # of a machine's find that nobody has confirmed

    def __post_init__(self) -> None:
        left, top, right, bottom = self.edges
        if not all(map(math.isfinite, self.edges)):
            raise InputError(f"{self.where}: the object's place is not made of numbers")
        if left > right or top > bottom:
            raise InputError(f"{self.where}: the box must go from the top left to the bottom right corner")
        if not self.name.strip():
            raise InputError(f"{self.where}: the object has no class")


@dataclass(eq=False)
class ListedPhoto:
    path: str  # as the file has it
    objects: list[ListedObject] = field(default_factory=list)
    in_pixels: bool = True  # else in fractions of the photo
    size: tuple[float, float] | None = None  # that the file gives the photo
    lack: str = ""  # why these are not all its objects
    names: list[str] = field(default_factory=list)  # of its classes
    doubt: Doubt | None = None  # if those are a machine's word
    checked: bool = True  # a person says that these are all its objects


@dataclass(frozen=True, eq=False)
class Listed:
    kind: str  # for messages, such as "a COCO file"
    photos: list[ListedPhoto]


def key_of(value: object) -> str:
    return str(int(value) if isinstance(value, float) else value)


def name_of(value: object) -> str:
    """A list or a mapping never becomes a name."""
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise ValueError(f"{value!r:.40} is no name")
    return "" if value is None else str(value)


def chance(value: Any) -> float:
    if not 0 <= (number := float(value)) <= 1:
        raise ValueError(f"{number:g} is no confidence from 0 to 1")
    return number


def box_edges(box: Any) -> list[float]:
    left, top, width, height = map(float, box if isinstance(box, list) else ())
    return [left, top, left + width, top + height]
