"""A list of photos for the grid, with its headings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from milstudio.export import Visit
from milstudio.models import Atlas, Predictions
from milstudio.project import State
from milstudio.review import SpotCheck, class_piles


@dataclass(frozen=True)
class Pile:
    """A run of the grid's photos under one heading."""

    count: int
    class_id: int | None  # None for photos that have no class yet, or for a set of copies
    about: str = ""  # a visit's site and time, or a heading such as "Pile 3"
    number: int = 0  # keeps like headings apart. Among suggested piles, 0 marks photos that are in none.
    suggested: str = ""  # a class name that words suggest for the pile


UNPILED = Pile(0, None, "Not in a pile yet")


@dataclass(frozen=True)
class Listed:
    """A list of photos for the grid, before its bursts are stacked, with what its headings are made from."""

    photos: list[int]
    title: str = ""  # of a list that stands in for the filter's for a while
    classes: Mapping[int, int | None] | None = None  # the pile of each photo, if they are piled by class
    copies: Mapping[int, int] | None = None  # the set of each photo, if these are duplicates
    offers: Mapping[int, int] | None = None  # a likelier class than its label, for each photo
    headings: Mapping[int, Pile] | None = None  # of each photo's visit or suggested pile
    atlas: Atlas | None = None  # the vectors that were clustered, if the piles are suggested ones
    splits: int | None = None  # the id of a class, if the piles are its two looks
    unranked: bool = False  # the order asked for has nothing to go by, so this is that of the names
    spot_check: SpotCheck | None = field(default=None, compare=False)

    @property
    def is_closed(self) -> bool:
        """Whether new photos stay out of the list, since each photo is in it for a reason of its own."""
        visits = None if self.atlas else self.headings
        return bool(self.title) or any(held is not None for held in (self.copies, self.offers, visits))

    def heading_of(self, photo: int) -> Pile:
        return (self.headings or {}).get(photo, UNPILED)


def by_class(state: State, predictions: Predictions, photos: Sequence[int]) -> Listed:
    """Make a pile for each class, with its labels first and then its predictions from the surest down."""
    classes = class_piles(state, predictions, photos)
    return Listed(list(classes), classes=classes)


def by_visit(visits: Sequence[Visit]) -> Listed:
    """List the photos under a heading for each visit. A burst that is in several is shown in the first."""
    headings: dict[int, Pile] = {}
    for number, visit in enumerate(visits):
        about = f"{visit.site}  ·  {visit.start:%Y-%m-%d %H:%M}" if visit.start else visit.site
        heading = Pile(0, visit.of.id, about, number)
        for photo in visit.photos:
            headings.setdefault(photo.id, heading)
    return Listed(list(headings), headings=headings)
