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
    """One edit of a `State`, as the new values of the entries that it touches, by id.

    None or an empty tuple removes an entry. `settings`, `sample` and `survey` stay as they are if None.
    """

    title: str = ""  # names the edit for undo and redo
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
        """The changes to bursts: `bursts`, and None for each photo that this change removes."""
        return {**self.bursts, **{key: None for key, photo in self.photos.items() if photo is None}}


@dataclass
class State:
    """All that a project holds, in memory.

    The values in its dictionaries are immutable, so `copy` gives a snapshot that a worker thread can keep.
    """

    settings: Settings = field(default_factory=Settings)
    classes: dict[int, PhotoClass] = field(default_factory=dict)
    photos: dict[int, Photo] = field(default_factory=dict)
    labels: dict[int, tuple[Label, ...]] = field(default_factory=dict)
    objects: dict[int, tuple[Object, ...]] = field(default_factory=dict)
    thumbnails: dict[int, bytes] = field(default_factory=dict)
    next_class: int = 1  # ids are never given out twice
    next_photo: int = 1
    bursts: dict[int, Membership] = field(default_factory=dict)  # by photo, once its burst has been sought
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
        """Return the classes in the order in which they were added, with "none of these" last."""
        return sorted(self.classes.values(), key=lambda c: (c.none, c.id))

    def own_photos(self) -> list[Photo]:
        """Return the photos that are in the folder now, which excludes missing and borrowed ones."""
        return [p for p in self.photos.values() if p.missing_from is None and not p.borrowed]

    def taught_classes(self, without: Collection[int] = ()) -> set[int]:
        """Return the ids of the classes with a label to train on, ignoring the photos in `without`."""
        labelled = {
            label.class_id for label in self.label_counts(without) if label.origin is not Origin.ACCEPTED
        }
        return labelled - self.switched_off()

    def switched_off(self) -> set[int]:
        """Return the ids of the classes that are switched off, and so neither learned nor predicted."""
        return {key for key, photo_class in self.classes.items() if photo_class.off}

    def solitary_classes(self) -> frozenset[int]:
        """Return the ids of the classes that exclude every other class from a photo."""
        return frozenset(key for key, photo_class in self.classes.items() if photo_class.solitary)

    def background(self) -> int | None:
        """Return the id of the class for photos in which nothing is to be found, if one is chosen."""
        return next((key for key, photo_class in self.classes.items() if photo_class.background), None)

    def blank(self) -> int | None:
        """Return the id of the background class, else of the first with a name such as "empty"."""
        return self.background() or next((key for key, known in self.classes.items() if known.is_blank), None)

    def host(self) -> int | None:
        """Return the id of the class, such as "leaf", whose area the others' areas are shares of."""
        return next((key for key, photo_class in self.classes.items() if photo_class.host), None)

    def corrected(self) -> set[int]:
        """Return the ids of the photos with a checked area, or a stored object that is no mere guess."""
        return {
            key for key, held in self.objects.items() if not all(one.is_guess for one in held)
        } | self.checked.keys()

    def lessons(self, photo: int) -> tuple[Object, ...]:
        """Return a photo's stored objects that may be learned from: all but a machine's guesses."""
        return tuple(one for one in self.objects.get(photo, ()) if not one.is_guess)

    def is_checked(self, photo: int, area: Spot = WHOLE_PHOTO) -> bool:
        """Whether the stored objects are all that there are in this area of the photo."""
        return is_checked(area, self.checked.get(photo, ()))

    def label_sets(self, without: Collection[int] = ()) -> Counter[tuple[Label, ...]]:
        """Count the photos that carry each set of labels, ignoring the photos in `without`."""
        left_out = Counter(self.labels[photo] for photo in without if photo in self.labels)
        return Counter(self.labels.values()) - left_out

    def label_counts(self, without: Collection[int] = ()) -> Counter[Label]:
        """Count the labels by class and origin, whatever their confidence, ignoring photos `without`."""
        counts: Counter[Label] = Counter()
        for labels, count in self.label_sets(without).items():
            for label in labels:
                counts[Label(label.class_id, label.origin)] += count
        return counts

    def is_accepted(self, photo: int) -> bool:
        """Return whether a photo's labels were accepted in bulk, so that nobody has looked at them."""
        return any(label.origin is Origin.ACCEPTED for label in self.labels.get(photo, ()))

    def taught(self) -> dict[int, tuple[int, ...]]:
        """Return, by photo, the ids of the classes to train on and to test against.

        It leaves out missing photos, labels that were accepted in bulk, and classes that are switched off.
        """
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
