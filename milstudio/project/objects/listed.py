"""Objects as another tool's file lists them, before they are matched with photos."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from milstudio.arrays import Floats
from milstudio.errors import InputError


@dataclass(frozen=True, eq=False)
class ListedObject:
    name: str  # of its class
    edges: Sequence[float]  # left, top, right and bottom. Those of a point coincide.
    where: str  # in the file, for messages
    rings: Sequence[Floats] = ()  # of its outline, each (corners, 2)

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
