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
    """An object as another tool's file lists it, in that file's units."""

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
    """A photo as another tool's file lists it, with its classes and objects."""

    path: str  # as the file has it
    objects: list[ListedObject] = field(default_factory=list)
    in_pixels: bool = True  # else in fractions of the photo
    size: tuple[float, float] | None = None  # the photo's width and height, if the file states them
    lack: str = ""  # why `objects` is incomplete, or empty if it is complete
    names: list[str] = field(default_factory=list)  # of its classes
    doubt: Doubt | None = None  # set if a machine gave the `names`
    checked: bool = True  # a person says that these are all its objects


@dataclass(frozen=True, eq=False)
class Listed:
    """All the photos that one file or folder of another tool lists."""

    kind: str  # for messages, such as "a COCO file"
    photos: list[ListedPhoto]


def key_of(value: object) -> str:
    """Return a JSON id as text, so that 1, 1.0 and "1" are the same key."""
    return str(int(value) if isinstance(value, float) else value)


def name_of(value: object) -> str:
    """Return a JSON string or integer as a name, and null as "". Anything else raises `ValueError`."""
    if isinstance(value, bool) or not isinstance(value, str | int | None):
        raise ValueError(f"{value!r:.40} is no name")
    return "" if value is None else str(value)


def chance(value: Any) -> float:
    """Return a JSON value as a confidence from 0 to 1, or raise `ValueError`."""
    if not 0 <= (number := float(value)) <= 1:
        raise ValueError(f"{number:g} is no confidence from 0 to 1")
    return number


def box_edges(box: Any) -> list[float]:
    """Convert a box from [left, top, width, height] to [left, top, right, bottom]."""
    left, top, width, height = map(float, box if isinstance(box, list) else ())
    return [left, top, left + width, top + height]
