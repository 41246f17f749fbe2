"""Which photos the grid shows, and in what order."""

import enum
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Floats
from milstudio.files import comparable, natural_key
from milstudio.models import Predictions
from milstudio.project import Origin, State, by_name


class Show(enum.Enum):
    ALL = "All photos"
    UNLABELLED = "Not labelled"
    UNSURE = "Unsure"
    LABELLED = "Labelled"
    ACCEPTED = "Accepted in bulk"
    BORROWED = "From a model"


class Order(enum.Enum):
    NAME = "Name"
    SUGGESTED = "Label next"
    LEAST_SURE = "Least sure"
    MOST_SURE = "Most sure"
    CLASS = "Class"
    TIME = "Capture time"
    SUSPECT = "Check these labels"
    UNLIKE = "Unlike any class"

    @property
    def is_slow(self) -> bool:
        """It needs the features, and so `ranking`."""
        return self in (Order.SUGGESTED, Order.SUSPECT)


@dataclass(frozen=True)
class Filter:
    show: Show = Show.ALL
    class_id: int | None = None  # labelled or predicted
    confidence: tuple[float, float] = (0.0, 1.0)
    subfolder: str = ""
    text: str = ""  # in the path


def select(state: State, predictions: Predictions, wanted: Filter, hidden: Collection[int] = ()) -> list[int]:
    """The photos that pass the filter, by name."""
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
    ids = [photo.id for photo in by_name(photos)]
    decisions = predictions.decide(ids)
    known, confidence = decisions.known, decisions.confidence
    labels = [state.labels.get(key, ()) for key in ids]
    labelled = np.array([bool(on_photo) for on_photo in labels], bool)
    accepted = np.array(
        [any(label.origin is Origin.ACCEPTED for label in on_photo) for on_photo in labels], bool
    )
    shown = {
        Show.UNLABELLED: ~labelled,
        Show.UNSURE: ~labelled & decisions.unsure,
        Show.LABELLED: labelled & ~accepted,
        Show.ACCEPTED: accepted,
    }
    keep = shown.get(wanted.show, np.ones(len(ids), bool))
    if wanted.confidence != (0.0, 1.0):
        keep = (
            keep
            & known
            & (~labelled | accepted)
            & (wanted.confidence[0] <= confidence)
            & (confidence <= wanted.confidence[1])
        )
    if wanted.class_id is not None:
        predicted = np.zeros(len(ids), bool)
        if wanted.class_id in predictions.class_ids:
            predicted = decisions.chosen[:, predictions.class_ids.index(wanted.class_id)]
        given = np.array(
            [any(label.class_id == wanted.class_id for label in on_photo) for on_photo in labels], bool
        )
        keep = keep & np.where(labelled, given, predicted)
    return [ids[row] for row in np.flatnonzero(keep)]


def arrange(state: State, predictions: Predictions, photos: Sequence[int], order: Order) -> list[int]:
    """Put photos in one of the orders that need only their predictions. Ties keep their order."""
    if order is Order.TIME:
        return sorted(photos, key=lambda key: state.photos[key].captured or "~")
    decisions = predictions.decide(photos)
    known, confidence = decisions.known, decisions.confidence
    if order is Order.CLASS:
        best = np.where(
            known, np.array(predictions.class_ids or [0])[decisions.probabilities.argmax(axis=1)], np.inf
        )
        classes = [
            state.labels[key][0].class_id if key in state.labels else guess
            for key, guess in zip(photos, best, strict=True)
        ]
        return by_rank(
            photos, np.array(classes) - 0.4 * confidence - [0.4 * (key in state.labels) for key in photos]
        )
    ranks = {Order.LEAST_SURE: confidence, Order.MOST_SURE: -confidence, Order.UNLIKE: -decisions.strangeness}
    if order not in ranks:
        return list(photos)
    last = np.array([2e9 * (key in state.labels) for key in photos]) + 1e9 * ~known
    return by_rank(photos, np.where(last > 0, last, ranks[order]))


def by_rank(photos: Sequence[int], ranks: Floats) -> list[int]:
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
