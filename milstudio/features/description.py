"""What a feature set is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from milstudio import features
from milstudio.arrays import Floats, Pixels
from milstudio.features.regions import Cells, Superpixels
from milstudio.features.segmentation import Segments

#: A network: from a picture and a number of patches to its tokens.
Embed = Callable[[Pixels, int], "features.Tokens"]


@dataclass(frozen=True, eq=False)
class Request:
    """What a feature set is given to describe: one photo without its ignored margin."""

    picture: Pixels  # at the feature set's own size
    pixels: Pixels  # at the size of the maps
    regions: int  # how many to cut
    network: Embed | None


@dataclass(frozen=True, eq=False)
class Description:
    """What a feature set finds in one photo, before `analyse` rounds it for storage.

    `parts` (parts, d) and `regions` (regions, d) are the features of the `segments`. The other fields are as
    in `Regions` and `Parts`.
    """

    segments: Segments
    parts: Floats
    regions: Floats
    whole: Floats
    importance: Floats
    objectness: Floats
    views: tuple[Floats, ...] = ()
    cells: Cells | None = None
    superpixels: Superpixels | None = None
