"""A project in memory, and the changes that move it from one state to the next."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from milstudio.features import Spot
from milstudio.project.objects.records import WHOLE_PHOTO, Object, Sample, is_checked
from milstudio.project.records import Label, Membership, Origin, Photo, PhotoClass, Settings
from milstudio.project.survey.records import Survey

Value = TypeVar("Value")


@dataclass(frozen=True)
class Change:
    """New values by id. None or an empty tuple removes the entry."""

    title: str = ""
    classes: Mapping[int, PhotoClass | None] = field(default_factory=dict)
    photos: Mapping[int, Photo | None] = field(default_factory=dict)
    labels: Mapping[int, tuple[Label, ...]] = field(default_factory=dict)  # by photo
    objects: Mapping[int, tuple[Object, ...]] = field(default_factory=dict)  # by photo
    thumbnails: Mapping[int, bytes | None] = field(default_factory=dict)  # of borrowed photos
    settings: Settings | None = None
    bursts: Mapping[int, Membership | None] = field(default_factory=dict)  # by photo
    checked: Mapping[int, tuple[Spot, ...]] = field(default_factory=dict)  # by photo
    sample: Sample | None = None
    survey: Survey | None = None

    def __bool__(self) -> bool:
        tables = self.classes, self.photos, self.labels, self.objects, self.bursts, self.checked
        return any((*tables, self.settings, self.sample, self.survey))

    @property
    def burst_entries(self) -> dict[int, Membership | None]:
        """`bursts`, with the photos that go taken out of theirs."""
        return {**self.bursts, **{key: None for key, photo in self.photos.items() if photo is None}}


@dataclass
class State:
    """Its values are immutable, so `copy` gives a snapshot that a worker can keep."""

    settings: Settings = field(default_factory=Settings)
    classes: dict[int, PhotoClass] = field(default_factory=dict)
    photos: dict[int, Photo] = field(default_factory=dict)
    labels: dict[int, tuple[Label, ...]] = field(default_factory=dict)
    objects: dict[int, tuple[Object, ...]] = field(default_factory=dict)
    thumbnails: dict[int, bytes] = field(default_factory=dict)
    next_class: int = 1  # ids are never given out twice
    next_photo: int = 1
    bursts: dict[int, Membership] = field(default_factory=dict)  # by photo, once it has been looked for
    #: By photo: the areas of which a person or a file has said that their objects are all there are.
    checked: dict[int, tuple[Spot, ...]] = field(default_factory=dict)
    sample: Sample = field(default_factory=Sample)
    survey: Survey = field(default_factory=Survey)

    def apply(self, change: Change) -> Change:
        """Make the change and return the one that undoes it."""
        undo = Change(
            change.title,
            classes={key: self.classes.get(key) for key in change.classes},
            photos={key: self.photos.get(key) for key in change.photos},
            labels={key: self.labels.get(key, ()) for key in change.labels},
            objects={key: self.objects.get(key, ()) for key in change.objects},
            thumbnails={key: self.thumbnails.get(key) for key in change.thumbnails},
            settings=self.settings if change.settings else None,
            bursts={key: self.bursts.get(key) for key in change.burst_entries},
            checked={key: self.checked.get(key, ()) for key in change.checked},
            sample=self.sample if change.sample else None,
            survey=self.survey if change.survey else None,
        )
        _merge(self.classes, change.classes)
        _merge(self.photos, change.photos)
        _merge(self.labels, change.labels)
        _merge(self.objects, change.objects)
        _merge(self.checked, change.checked)
        self.sample = change.sample or self.sample
        self.survey = change.survey or self.survey
        _merge(self.thumbnails, change.thumbnails)
        _merge(self.bursts, change.burst_entries)
        self.settings = change.settings or self.settings
        self.next_class = max(self.next_class, max(change.classes, default=0) + 1)
        self.next_photo = max(self.next_photo, max(change.photos, default=0) + 1)
        return undo

    def copy(self) -> "State":
        tables = ("classes", "photos", "labels", "objects", "thumbnails", "bursts", "checked")
        return replace(self, **{name: getattr(self, name).copy() for name in tables})

    def ordered_classes(self) -> list[PhotoClass]:
        return sorted(self.classes.values(), key=lambda c: (c.none, c.id))

    def own_photos(self) -> list[Photo]:
        """The photos that are in the folder now."""
        return [p for p in self.photos.values() if p.missing_from is None and not p.borrowed]

    def taught_classes(self, without: Collection[int] = ()) -> set[int]:
        """The classes that have a label to train on, on a photo other than those `without`."""
        labelled = {
            label.class_id for label in self.label_counts(without) if label.origin is not Origin.ACCEPTED
        }
        return labelled - self.switched_off()

    def switched_off(self) -> set[int]:
        return {key for key, photo_class in self.classes.items() if photo_class.off}

    def solitary_classes(self) -> frozenset[int]:
        """The classes that go with no other."""
        return frozenset(key for key, photo_class in self.classes.items() if photo_class.solitary)

    def background(self) -> int | None:
        return next((key for key, photo_class in self.classes.items() if photo_class.background), None)

    def blank(self) -> int | None:
        """The background, else the first class whose name says that there is nothing to find."""
        return self.background() or next((key for key, known in self.classes.items() if known.is_blank), None)

    def host(self) -> int | None:
        return next((key for key, photo_class in self.classes.items() if photo_class.host), None)

    def corrected(self) -> set[int]:
        """The photos that have a checked area, or stored objects that are more than a detector's guesses."""
        return {
            key for key, held in self.objects.items() if not all(one.is_guess for one in held)
        } | self.checked.keys()

    def lessons(self, photo: int) -> tuple[Object, ...]:
        """Its stored objects that may be learned from."""
        return tuple(one for one in self.objects.get(photo, ()) if not one.is_guess)

    def is_checked(self, photo: int, area: Spot = WHOLE_PHOTO) -> bool:
        """Whether the stored objects are all that there are in this area of the photo."""
        return is_checked(area, self.checked.get(photo, ()))

    def label_sets(self, without: Collection[int] = ()) -> Counter[tuple[Label, ...]]:
        """How many photos, other than those `without`, carry each set of labels."""
        left_out = Counter(self.labels[photo] for photo in without if photo in self.labels)
        return Counter(self.labels.values()) - left_out

    def label_counts(self, without: Collection[int] = ()) -> Counter[Label]:
        """By class and origin, whatever the confidence."""
        counts: Counter[Label] = Counter()
        for labels, count in self.label_sets(without).items():
            for label in labels:
                counts[Label(label.class_id, label.origin)] += count
        return counts

    def is_accepted(self, photo: int) -> bool:
        """Whether its labels were accepted in bulk, so that nobody has looked at them."""
        return any(label.origin is Origin.ACCEPTED for label in self.labels.get(photo, ()))

    def taught(self) -> dict[int, tuple[int, ...]]:
        """The class ids to train on and to test against, for each photo that is at hand."""
        taught, off = {}, self.switched_off()
        for photo, labels in self.labels.items():
            ids = tuple(
                one.class_id
                for one in labels
                if one.origin is not Origin.ACCEPTED and one.class_id not in off
            )
            if ids and self.photos[photo].missing_from is None:
                taught[photo] = ids
        return taught


def _merge(table: dict[int, Value], changes: Mapping[int, Value | None]) -> None:
    for key, value in changes.items():
        if value:
            table[key] = value
        else:
            table.pop(key, None)
