"""The rows that every export starts from: each photo's classes, their source and their confidence."""

import enum
import math
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace

from milstudio.models import Bursts, Dataset, PhotoModel, Prediction, Predictions, lost_classes, refuse_lost
from milstudio.project import PREDICTED, BurstMode, Origin, Photo, PhotoClass, State, by_name
from milstudio.store import PhotoStore
from milstudio.work import cached_property

_BLOCK = 2048  # photos that are decided at a time, which bounds the memory with many classes


@dataclass(frozen=True)
class Row:
    """What an export says of one photo: its classes, where they come from, and how sure they are."""

    photo: Photo
    classes: tuple[PhotoClass, ...]
    source: str  # an `Origin`, PREDICTED, or empty if nothing is known
    confidence: float | None
    unsure: bool
    _predict: Callable[[int], Prediction | None] = field(compare=False, repr=False)

    @property
    def prediction(self) -> Prediction | None:
        """The model's whole prediction, if any. It is made on demand, as it holds a score for every class."""
        return self._predict(self.photo.id)


class Only(enum.StrEnum):
    """The choice of which labels and predictions an export takes."""

    LABELLED = "labelled"  # given by a person, a table or a subfolder
    SURE = "sure"  # also what is accepted or predicted, and not unsure
    ALL = "all"

    def takes(self, row: Row) -> bool:
        """Return whether this choice includes the row."""
        if self is Only.LABELLED:
            return row.source not in (PREDICTED, Origin.ACCEPTED, "")
        return self is Only.ALL or (bool(row.classes) and not row.unsure)


@dataclass(frozen=True, eq=False)
class Results:
    """The input of every export: a row for each photo, in order of name, and the model behind the rows."""

    store: PhotoStore
    state: State  # the project of the exported photos
    model: PhotoModel
    predictions: Predictions
    every_row: list[Row]
    lost: Sequence[str] = ()  # the classes whose labelled photos are all missing or unreadable
    photos: Container[int] | None = None  # the ids of the chosen photos; None for all
    only: Only = Only.ALL
    others: Dataset | None = None  # the photos, if they are not the model's own

    @classmethod
    def of(
        cls,
        model: PhotoModel,
        store: PhotoStore,
        skipped: Collection[int],
        predictions: Predictions | None = None,
        among: Container[int] | None = None,
    ) -> "Results":
        """Collect the results for the model's own project, where a label overrides a prediction.

        `skipped` holds the ids of unreadable files. They are left out, unless they have a label that is not
        just their subfolder's name. Give the model's `predictions` if they are at hand. With `among`, there
        are rows for those photos alone.
        """
        state, labels = model.dataset.state, model.dataset.state.labels
        hidden = {
            key for key in skipped if all(label.origin is Origin.FOLDER for label in labels.get(key, ()))
        }
        photos = by_name(
            p for p in state.own_photos() if p.id not in hidden and (among is None or p.id in among)
        )
        predictions = model.predict() if predictions is None else predictions
        if state.settings.bursts is BurstMode.SHARED:
            predictions.share(Bursts.find(model.dataset))
        blocks = (photos[start : start + _BLOCK] for start in range(0, len(photos), _BLOCK))
        rows = [row for block in blocks for row in _rows(state, predictions, block)]
        return cls(store, state, model, predictions, rows, lost_classes(state, model.dataset.frames, skipped))

    @classmethod
    def of_others(cls, model: PhotoModel, store: PhotoStore, others: Dataset) -> "Results":
        """Collect the model's best class for each indexed photo of another folder, whatever its label there.

        A row's prediction is about that class alone, but still lists all the likely ones.
        """
        photos = by_name(photo for photo in others.state.own_photos() if photo.id in others.frames)
        predictions, classes = model.predict(others.frames), model.dataset.state.classes
        if model.dataset.settings.bursts is BurstMode.SHARED:
            predictions.share(Bursts.find(others))

        def predict(photo: int) -> Prediction | None:
            decisions = predictions.decide([photo])
            best = decisions.best_only().prediction(0)
            return best and replace(best, classes=decisions.classes()[0])

        rows = [
            Row(photo, (classes[best.best],), PREDICTED, best.confidence, best.unsure, predict)
            for photo in photos
            if (best := predict(photo.id))
        ]
        if not model.can_sort:  # it can still count
            rows = [Row(photo, (), "", None, False, predict) for photo in photos]
        bare = replace(others, state=replace(others.state, labels={}, objects={}, checked={}))
        return cls(store, others.state, model, predictions, rows, others=bare)

    @property
    def photos_dataset(self) -> Dataset:
        """The dataset that holds the exported photos: another folder's, or else the model's own."""
        return self.others or self.model.dataset

    @cached_property
    def rows(self) -> list[Row]:
        """The rows to export: those of the chosen `photos` that `only` takes."""
        return [row for row in self.every_row if self.is_chosen(row.photo) and self.only.takes(row)]

    def choose(self, only: Only, photos: Container[int] | None = None) -> "Results":
        """Return a copy that exports only these `photos` (None for all), and what `only` takes of them."""
        return replace(self, only=only, photos=photos)

    def leaving_out(self, class_ids: Collection[int]) -> "Results":
        """Return a copy without the bursts in which a photo is labelled or predicted as such a class."""
        if not class_ids:
            return self
        hit = (row.photo.id for row in self.every_row if any(known.id in class_ids for known in row.classes))
        gone = set(Bursts.find(self.photos_dataset).frames(hit))
        return replace(self, every_row=[row for row in self.every_row if row.photo.id not in gone])

    def checked(self) -> "Results":
        """Return these results, or raise `InputError` if they hold predictions and a class is `lost`.

        Such predictions were made by a model that could not learn that class.
        """
        if self.lost and any(row.source == PREDICTED for row in self.rows):
            refuse_lost(self.lost)
        return self

    def is_chosen(self, photo: Photo) -> bool:
        return self.photos is None or photo.id in self.photos


def _rows(state: State, predictions: Predictions, photos: Sequence[Photo]) -> Iterator[Row]:
    ids, predict = [photo.id for photo in photos], predictions.of
    predicted, standing = predictions.decide(ids).classes(), predictions.standing(state, ids)
    for photo, keys, figure, unsure in zip(
        photos, predicted, standing.confidence.tolist(), standing.unsure.tolist(), strict=True
    ):
        confidence = None if math.isnan(figure) else figure
        source = "" if confidence is None else PREDICTED
        if given := state.labels.get(photo.id):
            keys, source = tuple(label.class_id for label in given), _source(given[0].origin)
            confidence = confidence if source == Origin.ACCEPTED else 1.0
        yield Row(photo, tuple(state.classes[key] for key in keys), source, confidence, unsure, predict)


def _source(origin: Origin) -> str:
    """Return the name under which an origin is exported. A label for a whole selection is a person's."""
    return (Origin.PERSON if origin is Origin.SELECTION else origin).value
