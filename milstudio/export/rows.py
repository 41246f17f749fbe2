"""What is known of each photo, as exports tell it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from milstudio.index import PhotoStore
from milstudio.models import Dataset, PhotoModel, Prediction, Predictions
from milstudio.project import Origin, Photo, PhotoClass, State, by_name

PREDICTED = "prediction"


@dataclass(frozen=True)
class Row:
    photo: Photo
    classes: tuple[PhotoClass, ...]
    source: str  # an `Origin`, PREDICTED, or empty if nothing is known
    prediction: Prediction | None

    @property
    def unsure(self) -> bool:
        return self.source == PREDICTED and self.prediction is not None and self.prediction.unsure

    @property
    def confidence(self) -> float | None:
        if self.source not in (PREDICTED, Origin.ACCEPTED, ""):
            return 1.0
        if self.prediction is None:
            return None
        if self.source == PREDICTED:
            return self.prediction.confidence
        return min(self.prediction.scores.get(photo_class.id, 0.0) for photo_class in self.classes)


@dataclass(frozen=True, eq=False)
class Results:
    """What every export starts from: a row for each photo, by name, and the model behind them."""

    store: PhotoStore
    state: State  # of the photos' project
    model: PhotoModel
    rows: list[Row]

    @classmethod
    def of(
        cls,
        model: PhotoModel,
        store: PhotoStore,
        skipped: Iterable[int],
        predictions: Predictions | None = None,
    ) -> "Results":
        """Of the model's own project, where a label comes before a prediction.

        Unreadable files are left out, unless someone labelled them. Give the model's `predictions`
        if they are at hand.
        """
        state, labels = model.dataset.state, model.dataset.state.labels
        hidden = {
            key for key in skipped if all(label.origin is Origin.FOLDER for label in labels.get(key, ()))
        }
        photos = [photo for photo in by_name(state.own_photos()) if photo.id not in hidden]
        decisions = (model.predict() if predictions is None else predictions).decide([p.id for p in photos])
        rows = []
        for place, photo in enumerate(photos):
            prediction = decisions.prediction(place)
            if given := labels.get(photo.id):
                ids, source = tuple(label.class_id for label in given), _source(given[0].origin)
            else:
                ids, source = (prediction.classes, PREDICTED) if prediction else ((), "")
            rows.append(Row(photo, tuple(state.classes[key] for key in ids), source, prediction))
        return cls(store, state, model, rows)

    @classmethod
    def of_others(cls, model: PhotoModel, store: PhotoStore, others: Dataset) -> "Results":
        """The model's best class for each indexed photo of another folder, whatever its label there.

        A row's prediction is about that class alone, but still lists all the likely ones.
        """
        photos = by_name(photo for photo in others.state.own_photos() if photo.id in others.regions)
        decisions = model.predict(others.regions).decide([photo.id for photo in photos])
        best, classes, rows = decisions.best_only(), model.dataset.state.classes, []
        for place, (photo, likely) in enumerate(zip(photos, decisions.classes(), strict=True)):
            if prediction := best.prediction(place):
                rows.append(
                    Row(photo, (classes[prediction.best],), PREDICTED, replace(prediction, classes=likely))
                )
        return cls(store, others.state, model, rows)


def _source(origin: Origin) -> str:
    return (Origin.PERSON if origin is Origin.SELECTION else origin).value
