"""Which photos the grid shows, and in what order."""

import enum
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import NamedTuple

import numpy as np

from milstudio.arrays import Floats
from milstudio.files import comparable, natural_key
from milstudio.models import Predictions
from milstudio.models.objects import Census
from milstudio.project import State, by_name
from milstudio.review.amounts import Amount, with_amount
from milstudio.store import Frames
from milstudio.work import checkpoint

_BLOCK = 2048  # photos that are counted at a time


class Show(enum.Enum):
    """The kinds of photo that the grid can be limited to. The values are the texts that the user sees."""

    ALL = "All photos"
    UNLABELLED = "Not labelled"
    UNSURE = "Unsure"
    LABELLED = "Labelled"
    ACCEPTED = "Accepted in bulk"
    MOVED = "Something moved"
    STILL = "Nothing moved"
    DUPLICATES = "Duplicates"
    BORROWED = "From a model"


class Order(enum.Enum):
    """The orders in which the grid can show photos. The values are the texts that the user sees."""

    NAME = "Name"
    SUGGESTED = "Label next"
    PILES = "Piles"
    LEAST_SURE = "Least sure"
    MOST_SURE = "Most sure"
    CLASS = "Class"
    TIME = "Capture time"
    VISIT = "Visit"
    SHUFFLED = "Shuffled"
    SUSPECT = "Check these labels"
    UNLIKE = "Unlike any class"
    MOST_OBJECTS = "Most objects"
    LARGEST_AREA = "Largest area"

    @property
    def counts(self) -> bool:
        """Whether this order needs the photos' objects, and so is worked out by `amounts`."""
        return self in (Order.MOST_OBJECTS, Order.LARGEST_AREA)

    @property
    def is_slow(self) -> bool:
        """Whether this order needs the photos' features, as those of `ranking` and the piles do."""
        return self in (Order.SUGGESTED, Order.PILES, Order.SUSPECT)

    @property
    def ranks(self) -> bool:
        """Whether this order ranks the photos by their predictions, and so needs some."""
        return self in (Order.LEAST_SURE, Order.MOST_SURE, Order.UNLIKE)


class Period(NamedTuple):
    """A range of days, and a range of hours within each day. The hours may run past midnight."""

    first: date
    last: date
    after: time = time.min
    before: time = time.max

    def holds(self, when: datetime | None) -> bool:
        if when is None or not self.first <= when.date() <= self.last:
            return False
        later, earlier = when.time() >= self.after, when.time() <= self.before
        return later and earlier if self.after <= self.before else later or earlier


@dataclass(frozen=True)
class Filter:
    """The conditions that a photo must all meet to be shown in the grid."""

    show: Show = Show.ALL
    class_id: int | None = None  # labelled or predicted
    confidence: tuple[float, float] = (0.0, 1.0)
    subfolder: str = ""
    text: str = ""  # in the path
    amount: Amount = Amount.ANY  # of the class's objects, or of all
    site: str = ""
    period: Period | None = None


def select(
    state: State,
    predictions: Predictions,
    wanted: Filter,
    hidden: Collection[int] = (),
    censuses: Mapping[int, Census] | None = None,
    frames: Frames | None = None,
) -> list[int]:
    """Return the ids of the photos that pass the filter and are not `hidden`, in name order.

    A photo that holds objects of a class counts as of that class. `censuses` has each photo's objects, and
    `frames` tells in which bursts something moved.
    """
    censuses = censuses or {}
    photos = (
        [p for p in state.photos.values() if p.borrowed]
        if wanted.show is Show.BORROWED
        else state.own_photos()
    )
    text, prefix = comparable(wanted.text), f"{wanted.subfolder}/" if wanted.subfolder else ""
    photos = [
        p
        for p in photos
        if p.id not in hidden and p.path.startswith(prefix) and (not text or text in comparable(p.path))
    ]
    if wanted.site:
        photos = [p for p in photos if state.survey.site_of(p) == wanted.site]
    if wanted.period:
        photos = [p for p in photos if wanted.period.holds(state.survey.time_of(p))]
    if frames is not None and wanted.show in (Show.MOVED, Show.STILL):
        own = frames.only(p.id for p in photos if p.id in frames)
        still = set(itertools.compress(own, own.sightings("presence")[:, 1] < 0))  # its whole burst
        photos = [p for p in photos if (p.id in still) == (wanted.show is Show.STILL)]
    ids = [photo.id for photo in by_name(photos)]
    labels, (confidence, _, unsure) = (
        [state.labels.get(key, ()) for key in ids],
        predictions.standing(state, ids),
    )
    labelled = np.array([bool(on_photo) for on_photo in labels], bool)
    accepted = np.array([state.is_accepted(key) for key in ids], bool)
    shown = {
        Show.UNLABELLED: ~labelled,
        Show.UNSURE: unsure,
        Show.LABELLED: labelled & ~accepted,
        Show.ACCEPTED: accepted,
    }
    keep = shown.get(wanted.show, np.ones(len(ids), bool))
    if wanted.confidence != (0.0, 1.0):
        keep = keep & (wanted.confidence[0] <= confidence) & (confidence <= wanted.confidence[1])
    if wanted.class_id is not None:
        predicted = np.zeros(len(ids), bool)
        if wanted.class_id in predictions.class_ids:
            predicted = predictions.decide(ids).chosen[:, predictions.class_ids.index(wanted.class_id)]
        given = np.array(
            [any(label.class_id == wanted.class_id for label in on_photo) for on_photo in labels], bool
        )
        holding = np.array(
            [key in censuses and censuses[key].counts[wanted.class_id] > 0 for key in ids], bool
        )
        keep = keep & (np.where(labelled, given, predicted) | holding | (wanted.amount is Amount.NONE))
    return with_amount(
        state, censuses, [ids[row] for row in np.flatnonzero(keep)], wanted.amount, wanted.class_id
    )


def arrange(state: State, predictions: Predictions, photos: Sequence[int], order: Order) -> list[int]:
    """Put photos in one of the orders that need only their predictions, and have no piles.

    Ties keep their order.
    """
    if order is Order.TIME:
        return sorted(photos, key=lambda key: state.survey.time_text(state.photos[key]) or "~")
    if order is Order.SHUFFLED:  # the same each time, so that sorting again moves nothing
        return by_rank(photos, np.random.default_rng(0).random(len(photos)))
    if not order.ranks:
        return list(photos)
    least = predictions.standing(state, photos).least
    ranks = {Order.LEAST_SURE: least, Order.MOST_SURE: -least}.get(order)
    ranks = -predictions.decide(photos).strangeness if ranks is None else ranks
    last = [1e9 * (1 + (key in state.labels)) for key in photos]
    return by_rank(photos, np.where(np.isnan(least), last, ranks))


def class_piles(state: State, predictions: Predictions, photos: Sequence[int]) -> dict[int, int | None]:
    """Return the class of each photo's pile, with the photos in the order of the piles.

    A pile starts with its labels, and goes on with its predictions from the surest down.
    """
    classes, least = pile_classes(state, predictions, photos), predictions.standing(state, photos).least
    given = np.array([key in state.labels for key in photos], bool)
    rows = np.lexsort((-np.nan_to_num(least, nan=2), ~given, np.array([key or np.inf for key in classes])))
    return {photos[row]: classes[row] for row in rows}


def pile_classes(state: State, predictions: Predictions, photos: Sequence[int]) -> list[int | None]:
    """Return for each photo the class id of its first label, else its likeliest class, else None."""
    best: list[int] = []
    for start in range(0, len(photos), _BLOCK):  # all at once would take memory for photos times classes
        checkpoint()
        decisions = predictions.decide(photos[start : start + _BLOCK])
        likeliest = np.array(predictions.class_ids or [0])[decisions.probabilities.argmax(axis=1)]
        best += (likeliest * decisions.known).tolist()
    return [
        state.labels[key][0].class_id if key in state.labels else guess or None
        for key, guess in zip(photos, best, strict=True)
    ]


def prediction_counts(state: State, predictions: Predictions) -> dict[int, int]:
    """Count, by class, the unlabelled photos that are predicted as it."""
    photos, counts = [p.id for p in state.own_photos() if p.id not in state.labels], np.zeros(1, int)
    for start in range(0, len(photos), _BLOCK):
        checkpoint()
        counts = counts + predictions.decide(photos[start : start + _BLOCK]).chosen.sum(axis=0)
    return dict(zip(predictions.class_ids, counts.tolist(), strict=False))


def by_rank(photos: Sequence[int], ranks: Floats) -> list[int]:
    """Sort photos by `ranks`, (photos,), the lowest first. Ties keep their order."""
    return [photos[row] for row in np.argsort(ranks, kind="stable")]


def subfolders(state: State) -> list[str]:
    """Every folder that holds a photo, with the folders above it."""
    deepest = {photo.path.rpartition("/")[0] for photo in state.own_photos()}
    every = {
        "/".join(path.split("/")[: depth + 1])
        for path in deepest
        if path
        for depth in range(path.count("/") + 1)
    }
    return sorted(every, key=natural_key)
