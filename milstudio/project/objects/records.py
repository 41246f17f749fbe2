"""An object in a photo, and the random sample from which the objects of a folder are totalled."""

import enum
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from milstudio.arrays import Floats
from milstudio.errors import InputError
from milstudio.features import Spot

MOST_OBJECTS = 250_000  # of a project
MOST_CORNERS = 20_000  # of one outline
WHOLE_PHOTO = Spot(0.5, 0.5, 1.0, 1.0)


class Source(enum.StrEnum):
    """Where an object comes from."""

    DRAWN = "drawn"  # a person clicked, boxed or brushed it
    CONFIRMED = "confirmed"  # a model found it, and a person agreed
    IMPORTED = "imported"  # a file listed it
    DETECTED = "detected"  # another tool found it, and nobody has confirmed it. It is not learned from.
    FOUND = "found"  # our model found it. Only these are not stored.


@dataclass(frozen=True, slots=True)
class Object:
    """One thing in a photo. With `present` false, it says that the class is not at this place."""

    class_id: int
    x: float  # the middle, in fractions of the upright photo's width and height
    y: float
    present: bool = True
    width: float = 0.0  # both are 0 for a point
    height: float = 0.0
    outline: bytes = b""  # see `pack_outline`
    source: Source = Source.DRAWN
    confidence: float | None = None  # of a found or a detected one

    def __post_init__(self) -> None:
        if not (0 <= self.x <= 1 and 0 <= self.y <= 1 and 0 <= self.width <= 1 and 0 <= self.height <= 1):
            raise InputError("An object must lie inside its photo.")
        if self.outline and not _is_outline(self.outline):
            raise InputError(f"An outline must lie inside its photo, with at most {MOST_CORNERS:,} corners.")

    @property
    def is_guess(self) -> bool:
        """Whether a machine found it and nobody has confirmed it."""
        return self.source in (Source.FOUND, Source.DETECTED)

    @property
    def spot(self) -> Spot:
        return Spot(self.x, self.y, self.width, self.height)

    @property
    def rings(self) -> list[Floats]:
        """The closed curves of its outline, each (corners, 2). A hole runs the other way round."""
        corners = np.frombuffer(self.outline, "<f4").reshape(-1, 2)
        return [ring[:-1] for ring in np.split(corners, np.flatnonzero(corners[:, 0] < 0) + 1)[:-1]]

    @property
    def area(self) -> float:
        """The share of the photo that its outline holds. Without one, that of its box."""
        return sum(map(ring_area, self.rings)) if self.outline else self.width * self.height

    def at(self, spot: Spot) -> Self:
        """Return a copy with the place and size of `spot`. The outline does not move."""
        return replace(self, x=spot.x, y=spot.y, width=spot.width, height=spot.height)

    def with_outline(self, outline: bytes) -> Self:
        """Return a copy with this packed outline, and with its box fitted around the outline."""
        corners = np.concatenate((outlined := replace(self, outline=outline)).rings)
        return outlined.at(Spot.between(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()))


def object_fields(one: Object) -> tuple[int, float, float, bool, float, float, bytes, str]:
    """Return the fields of an object that files keep, in the order that `read_object` takes them."""
    return one.class_id, one.x, one.y, one.present, one.width, one.height, one.outline, one.source.value


def read_object(
    class_id: int,
    x: float,
    y: float,
    present: bool,
    width: float = 0,
    height: float = 0,
    outline: bytes = b"",
    source: str = Source.DRAWN,
    confidence: float | None = None,
) -> Object:
    """Build an object from the values of `object_fields` and a confidence, and check them.

    Older file formats lack the later values, which is why those have defaults.
    """
    if not isinstance(outline, bytes) or source == Source.FOUND or not 0 <= (confidence or 0) <= 1:
        raise ValueError("an object is not valid")
    size = float(width), float(height)
    return Object(class_id, float(x), float(y), bool(present), *size, outline, Source(source), confidence)


def pack_outline(solids: Iterable[Floats], holes: Iterable[Floats] = ()) -> bytes:
    """Pack the rings of an outline into bytes, as pairs of 32-bit floats with (-1, -1) after each ring.

    A ring is (corners, 2), in fractions of the photo. Holes are stored running the other way round.
    """
    signed = [(ring.clip(0, 1), sign) for sign, rings in ((1, solids), (-1, holes)) for ring in rings]
    rings = [ring[:: int(sign * np.sign(area))] for ring, sign in signed if (area := ring_area(ring))]
    return b"".join(np.vstack([ring, (-1, -1)]).astype("<f4").tobytes() for ring in rings)


def ring_area(ring: Floats) -> float:
    """Return the signed area of a ring, (corners, 2), by the shoelace formula. A hole's is negative."""
    x, y = (ring - ring[:1]).T.astype(float)
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def _is_outline(outline: bytes) -> bool:
    if len(outline) % 8 or len(outline) > 8 * MOST_CORNERS:
        return False
    corners = np.frombuffer(outline, "<f4").reshape(-1, 2)
    ends = (corners == -1).all(axis=1)
    sized = (np.diff(np.flatnonzero(ends), prepend=-1) > 3).all()
    return bool(ends[-1] and sized and (np.abs(corners[~ends] - 0.5) <= 0.5).all())


def is_checked(area: Spot, checked: Sequence[Spot]) -> bool:
    """Return whether `area` lies within one of a photo's `checked` areas."""
    return any(other.holds(area) for other in checked)


class Plot(NamedTuple):
    """A photo, or a square of a large one, as a unit of a sample."""

    photo: int
    area: Spot
    chance: float = 1.0  # the probability with which it was drawn
    found: tuple[tuple[int, int], ...] = ()  # each class with the count that the model had then


@dataclass(frozen=True)
class Sample:
    """Plots that were drawn for a person to correct, with what the model had counted at that time."""

    drawn: tuple[Plot, ...] = ()
    known: tuple[Plot, ...] = ()  # these were checked already, and took no part in the draw
    found: dict[int, int] = field(default_factory=dict)  # by class: the count in all plots that took part
    plots: int = 0  # how many plots took part in the draw
    photos: int = 0  # how many photos the total is for

    def to_json(self) -> str:
        return json.dumps([self.drawn, self.known, list(self.found.items()), self.plots, self.photos])

    @classmethod
    def from_json(cls, text: str) -> Self:
        def plot(photo: int, area: list[float], chance: float, found: list[list[int]]) -> Plot:
            if not 0 < chance <= 1:
                raise ValueError("a plot's chance is out of range")
            return Plot(int(photo), checked_area(*area), chance, tuple((int(k), int(n)) for k, n in found))

        drawn, known, found, plots, photos = json.loads(text)
        drawn, known = (tuple(plot(*saved) for saved in rows) for rows in (drawn, known))
        return cls(drawn, known, {int(key): int(count) for key, count in found}, int(plots), int(photos))


def checked_area(*values: float) -> Spot:
    """Build an area from a file's x, y, width and height. Raise `ValueError` unless each is 0 to 1."""
    if len(values) != len(Spot._fields) or not all(0 <= value <= 1 for value in values):
        raise ValueError("a checked area is out of range")
    return Spot(*map(float, values))
