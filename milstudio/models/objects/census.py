"""The results of searching photos for objects. This module imports nothing slow."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from milstudio.features import Spot
from milstudio.project import Object, Source, State, is_checked
from milstudio.store import Frames
from milstudio.work import cached_property

if TYPE_CHECKING:
    from milstudio.models.objects.detector import Detector


@dataclass(frozen=True, eq=False)
class Census:
    """All the objects of one photo: those that are stored, and those that a model has found."""

    size: tuple[int, int]  # the upright photo's width and height
    #: Each stored object that is present, and the same with the box and the outline that it lacked.
    stored: Mapping[Object, Object] = field(default_factory=dict)
    found: Sequence[Object] = ()
    doubt: float = 0.0  # the expected number of false and missed finds, if confidences were chances
    evidence: dict[int, float] | None = None  # see `Evidence`, if the detector has looked
    basis: tuple[tuple[Object, ...], tuple[Spot, ...]] = (
        (),
        (),
    )  # the photo's stored objects and checked areas

    searched: bool = True  # False if no model could look, so that its count is not known

    def corrected(self, state: State, photo: int) -> Census:
        """Return this census with what a person has changed since, without searching the photo again.

        Outlines are not traced for new objects.
        """
        held, checked = basis = state.objects.get(photo, ()), state.checked.get(photo, ())
        if basis == self.basis and self.counts.keys() <= state.classes.keys():
            return self
        news = set(held).difference(self.basis[0])
        places = {(one.x, one.y) for one in news}
        boxes = [one for one in news if one.width and one.source is Source.DRAWN]
        found = [
            one
            for one in self.found
            if one.class_id in state.classes
            and (one.x, one.y) not in places
            and not is_checked(middle := Spot(one.x, one.y), checked)
            and not any(new.class_id == one.class_id and new.spot.holds(middle) for new in boxes)
        ]
        stored = {one: self.stored.get(one, one) for one in held if one.present}
        return replace(
            self, stored=stored, found=found, basis=basis, searched=self.searched or bool(held or checked)
        )

    @property
    def objects(self) -> list[Object]:
        return [*self.stored.values(), *self.found]

    @cached_property
    def counts(self) -> Counter[int]:
        return Counter(one.class_id for one in self.objects)

    @cached_property
    def areas(self) -> dict[int, float]:
        """The total area of each class's objects, as a share of the photo."""
        areas = dict.fromkeys(self.counts, 0.0)
        for one in self.objects:
            areas[one.class_id] += one.area
        return areas

    def count(self, class_id: int | None, host: int | None) -> int:
        """Count the objects of one class or, if `class_id` is None, of all classes but the `host`.

        The host is the class that the others lie on, as spots lie on a leaf.
        """
        return self.counts[class_id] if class_id else self.counts.total() - self.counts[host or 0]

    def share(self, class_id: int | None, host: int | None) -> float | None:
        """Return the area of the objects that `count` counts, as a share of the host's area.

        Without a `host`, and for the host itself, it is a share of the photo. It is None if the host is not
        in the photo.
        """
        own = [area for key, area in self.areas.items() if key == class_id or (not class_id and key != host)]
        whole = 1.0 if host in (None, class_id) else self.areas.get(host or 0)
        return sum(own) / whole if whole else None

    def counts_in(self, area: Spot) -> Counter[int]:
        return Counter(one.class_id for one in self.objects if lies_in(one, area))

    def pixels(self, one: Object) -> tuple[float, float, float, float]:
        """Return an object's left, top, right and bottom in pixels, clipped to the photo."""
        (left, top, right, bottom), (width, height) = Spot.between(*one.spot.edges).edges, self.size
        return max(left, 0) * width, max(top, 0) * height, min(right, 1) * width, min(bottom, 1) * height


def lies_in(one: Object, area: Spot) -> bool:
    """Return whether an object's middle is in an area. On the seam of two areas, it is in just one."""
    left, top, right, bottom = (round(edge, 9) for edge in area.edges)
    return left <= min(one.x, 1 - 1e-9) < right and top <= min(one.y, 1 - 1e-9) < bottom


@dataclass(frozen=True, eq=False)
class Evidence:
    """How plainly a detector sees each of its classes in some photos, for the sorting to weigh.

    A value is the logarithm of the photo's best response over the class's threshold, within limits. So at 0,
    the best place is just at the threshold.
    """

    key: str  # equal for equal evidence
    #: By `content_keys`, and then by class. The photos that taught the detector were held out.
    photos: dict[bytes, dict[int, float]]
    detector: Detector | None = None  # if it is at hand

    @cached_property
    def class_ids(self) -> set[int]:
        return set().union(*self.photos.values())


def evidence_key(detector: Detector, frames: Frames) -> str:
    """Return a hash of a detector and the photos that it looks at, to serve as `Evidence.key`."""
    return hashlib.sha256(" ".join([detector.key, *sorted(frames.digests.values())]).encode()).hexdigest()


def content_keys(frames: Frames) -> list[bytes]:
    """Return a key for each photo, taken from its features.

    It is the same for a photo in a project, in its saved model and in any other folder.
    """
    return [row[:32].tobytes() for row in frames.column("whole")] if frames else []
