"""The immutable records that a project holds: classes, labels, photos and settings."""

import enum
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, NamedTuple

from milstudio.errors import InputError
from milstudio.features import FeatureSettings
from milstudio.files import comparable, natural_key
from milstudio.learners import ALL_METHODS, DEFAULT_LEARNER, PHOTO_LEARNERS, Method

FOCUSES = ("object", "context")
MOST_CLASSES = 1000
USUAL_CUTOFF = 0.5
LEVELS = range(-16, 3)  # the zoom levels at which objects are sought; each is √2 times the one before
LONGEST_NAME = 200
LONGEST_DESCRIPTION = 300
#: The keys that classes get, in this order. The window's commands have the other letters.
QUICK_KEYS = "123456789QWETYUIPAFGJKCV"
LARGEST_ID = 2**31 - 1
_BLANK_NAMES = re.compile(
    r"empty|empties|blanks?|nothing|background|false.?triggers?|no.?animals?|leer|leeg|vide|vac[ií]o|vazio|vuoto"
)
_SAVED_AS = {"multi_label": "several"}  # JSON keys that differ from their setting's name


def is_text(value: object) -> bool:
    """Return whether `value` is a string that UTF-8 can encode, which one with surrogates is not."""
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)


class BurstMode(enum.StrEnum):
    """How the frames of a burst are shown and predicted."""

    APART = "apart"
    STACKED = "stacked"  # shown and labelled as one, and predicted frame by frame
    SHARED = "shared"  # stacked, with one prediction


class Origin(enum.StrEnum):
    """Who gave a label."""

    PERSON = "person"
    SELECTION = "selection"  # a person too, but to more photos at once than they can have looked at
    FOLDER = "folder"
    TABLE = "table"
    MODEL = "model"  # came with an imported model's example
    ACCEPTED = "accepted"  # a prediction accepted in bulk: neither trained on nor ground truth


@dataclass(frozen=True)
class PhotoClass:
    """A category that photos are sorted into."""

    id: int
    name: str
    colour: str  # "#rrggbb"
    key: str  # one of `QUICK_KEYS`, "0", or empty
    none: bool = False  # stands for "none of these"
    background: bool = False  # stands for photos in which nothing is to be found; a project has at most one
    description: str = ""  # stands in for the name where words are matched with photos
    cutoff: float = USUAL_CUTOFF  # the confidence from which its found objects count
    host: bool = False  # the other classes' areas are given as shares of its area
    off: bool = False  # it does not occur here: its labels stay, but it is neither learned nor predicted

    def __post_init__(self) -> None:
        if not (isinstance(self.id, int) and 0 < self.id <= LARGEST_ID):
            raise InputError("A class's id is out of range.")
        if not (is_text(self.name) and self.name.strip() and len(self.name) <= LONGEST_NAME):
            raise InputError(f"A class needs a name of 1 to {LONGEST_NAME} characters.")
        if not (re.fullmatch("#[0-9a-fA-F]{6}", self.colour) and re.fullmatch(f"[0{QUICK_KEYS}]?", self.key)):
            raise InputError(
                f"A class needs a colour such as #e69f00, and one of 0{QUICK_KEYS} or nothing as its key."
            )
        if not (is_text(self.description) and len(self.description) <= LONGEST_DESCRIPTION):
            raise InputError(f"A description can have at most {LONGEST_DESCRIPTION} characters.")
        if not (isinstance(self.cutoff, float) and 0 < self.cutoff < 1):
            raise InputError("A cut-off must lie between 0 and 1.")

    @property
    def solitary(self) -> bool:
        """Whether it excludes every other class from a photo, as "none of these" and the background do."""
        return self.none or self.background

    @property
    def is_blank(self) -> bool:
        """Whether it is the background class, or has a name such as "empty" that means the same."""
        return self.background or bool(_BLANK_NAMES.fullmatch(comparable(self.name)))

    @property
    def has_objects(self) -> bool:
        """Whether it stands for things that can be found in a photo."""
        return not (self.none or self.is_blank)


UNSURE_BELOW = 0.5  # a prediction with less confidence than this is unsure


class Doubt(NamedTuple):
    """How sure a machine was of a prediction, at the time when that was accepted in bulk."""

    confidence: float | None = None
    unsure: bool = False


class Label(NamedTuple):
    """A class that was given to a photo, and who gave it.

    It is a named tuple, because a large project hashes and sorts tens of thousands at a time.
    """

    class_id: int
    origin: Origin = Origin.PERSON
    confidence: float | None = None  # these two are the `Doubt` of an accepted label
    unsure: bool = False


class Membership(NamedTuple):
    """The burst of a photo. A photo that belongs with no other is a burst by itself."""

    burst: int  # the id of one of its frames
    by_person: bool = False  # a person made the burst, so no search for bursts adds to it


@dataclass(frozen=True)
class Photo:
    """What a project knows of one photo or video clip, apart from its labels and objects."""

    id: int
    path: str  # relative, with forward slashes
    size: int  # of the file, in bytes
    modified: int  # in nanoseconds, as `listing.File` has it
    digest: str | None = None  # of the file; None until it has been read
    fingerprint: str | None = None  # of its pixels
    captured: str | None = None  # when it was taken, in ISO 8601
    #: None unless the file is missing. Then it is the first id given out since it went, so a photo with
    #: this id or a later one may be the same file come back.
    missing_from: int | None = None
    borrowed: bool = False  # an imported model's example: there is a thumbnail and no file
    orientation: int | None = None  # the EXIF tag that its objects were placed under
    moment: float | None = None  # of a clip: the second whose frame stands for it
    length: float | None = None  # of a clip, in seconds
    #: What moved in a borrowed photo, packed. Its burst is not at hand to work that out again.
    sighting: bytes | None = None


@dataclass(frozen=True)
class Settings:
    """A project's choice of features, method and display. Invalid values raise `InputError`."""

    features: FeatureSettings = field(default_factory=FeatureSettings)
    learner: str = DEFAULT_LEARNER.name
    multi_label: bool = False  # a photo may carry several labels
    focus: str = "object"  # whether saliency maps show the object alone or with its context
    sharpness: float = 1.0  # multiplies the gamma that suits the features
    sparsity: float = 1.0  # multiplies HSR-MIL's lambda
    order: int = 4  # the order of ConMIL's tensor
    bursts: BurstMode = BurstMode.APART
    blend: tuple[tuple[float, float], ...] = ()  # HSR-MIL's kernels: each a factor on sharpness, and a weight
    tuples: bool = False  # ConMIL sorts by the regions that occur together
    published: bool = False  # the learner sorts alone, on the regions alone, as in its paper
    counting: bool = False  # the user has asked for objects, and so checked photos teach a dense detector
    #: The zoom levels at which the user has agreed to read the whole folder in tiles. None means that they
    #: have not agreed, and an empty tuple that they have, with the levels still to be chosen.
    levels: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        for name, choices in (("learner", tuple(PHOTO_LEARNERS)), ("focus", FOCUSES)):
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r:.40}")
        if not all(isinstance(flag, bool) for flag in (self.multi_label, self.tuples, self.published)):
            raise InputError("multi_label, tuples and published must be True or False")
        if not (isinstance(self.counting, bool) and all(level in LEVELS for level in self.levels or ())):
            raise InputError("the settings for counting are not valid")
        if not (type(self.order) is int and 1 <= self.order <= 6):
            raise InputError("order must be a whole number from 1 to 6")
        numbers = (self.sharpness, self.sparsity, *(v for kernel in self.blend for v in kernel))
        if not all(isinstance(v, int | float) and 1e-4 <= v <= 1e4 for v in numbers):
            raise InputError("sharpness and sparsity must be numbers from 0.0001 to 10000")

    @property
    def method(self) -> Method:
        """The sorting method that `learner` and `published` together select."""
        return next(
            m for m in ALL_METHODS.values() if (m.learner.name, m.published) == (self.learner, self.published)
        )

    @property
    def sorts_by_tuples(self) -> bool:
        """Whether ConMIL sorts by regions that occur together: `tuples` is on, and applies here."""
        return self.tuples and self.method.learner.tensor and not self.published

    @property
    def finds_parts(self) -> bool:
        """Whether WitnessMIL, which finds a class's small part in a photo, takes part in sorting."""
        return bool(self.features.feature_set.cells) and not self.published

    @property
    def uses_names(self) -> bool:
        """Whether the names and descriptions of classes take part in sorting."""
        return self.features.words and not self.published

    @property
    def weighs_objects(self) -> bool:
        """Whether the dense detector's finds may take part in sorting."""
        return self.counting and self.levels is not None and not self.published

    @property
    def shows_object(self) -> bool:
        """Whether saliency maps show the object alone, without the context that published ConMIL shows."""
        return self.focus == FOCUSES[0] and not self.published

    @property
    def for_sorting(self) -> "Settings":
        """A copy with the settings for maps, bursts and counting at their defaults.

        They affect no photo's scores, except through `weighs_objects`, which must be checked separately.
        """
        return replace(self, focus=FOCUSES[0], bursts=BurstMode.APART, counting=False, levels=None)

    def sorts_like(self, other: "Settings") -> bool:
        """Return whether the two differ only in the settings that `for_sorting` resets."""
        return self.for_sorting == other.for_sorting

    def with_method(self, method: Method) -> "Settings":
        """Return a copy that sorts by `method`.

        A switch to or from a published method resets the tuned values, which would not suit the other.
        """
        if method is self.method:
            return self
        plain = (
            replace(self, sharpness=1.0, sparsity=1.0, blend=())
            if method.published != self.published
            else self
        )
        return replace(plain, learner=method.learner.name, published=method.published)

    def with_features(self, kind: str) -> "Settings":
        return replace(self, features=self.features.with_kind(kind))

    def with_words(self, words: bool) -> "Settings":
        return replace(self, features=replace(self.features, words=words))

    def with_margin(self, margin: Iterable[int]) -> "Settings":
        """Return a copy with this margin, given as whole percentages: top, bottom, left and right."""
        try:
            top, bottom, left, right = map(operator.index, margin)
        except (TypeError, ValueError):
            raise InputError(f"a margin is four whole percentages, not {margin!r}") from None
        return replace(self, features=replace(self.features, margin=(top, bottom, left, right)))

    def to_json(self) -> dict[str, Any]:
        saved = {_SAVED_AS.get(name, name): value for name, value in asdict(self).items()}
        margin = self.features.margin
        saved["features"] |= {"margin": margin or (0, 0, 0, 0), "find_strips": margin is None}
        return saved

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Settings":
        given = dict(saved["features"])
        margin = tuple(given.pop("margin"))
        find_strips = given.pop("find_strips", not any(margin))  # older files had no margin as their default
        features = FeatureSettings(**given, margin=None if find_strips else margin)
        keys = {field.name: _SAVED_AS.get(field.name, field.name) for field in fields(cls)}
        values = {name: saved[key] for name, key in keys.items() if key in saved}
        values["features"], values["bursts"] = features, BurstMode(values.get("bursts", BurstMode.APART))
        values["blend"] = tuple((factor, weight) for factor, weight in values.get("blend", ()))
        if values.get("levels") is not None:
            values["levels"] = tuple(map(int, values["levels"]))
        return cls(**values)


def by_name(photos: Iterable[Photo]) -> list[Photo]:
    """Sort photos by path, in natural order: `img2` comes before `img10`."""
    return sorted(photos, key=lambda photo: natural_key(photo.path))
