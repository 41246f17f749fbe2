"""What is known of each photo, as exports tell it."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from milstudio.files.names import guard_cell, join_labels
from milstudio.models.predictions import Prediction, Predictions
from milstudio.project.records import Origin, Photo, PhotoClass
from milstudio.project.scan import natural_key, printable
from milstudio.project.state import State

PREDICTED = "prediction"
_COLUMNS = ("path", "label", "confidence", "source", "unsure", "captured")


@dataclass(frozen=True)
class Result:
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
        return min(self.prediction.scores.get(one.id, 0.0) for one in self.classes)


def results(state: State, predictions: Predictions, skipped: Iterable[int] = ()) -> list[Result]:
    """A label comes before a prediction. Unreadable files are left out, unless someone labelled them."""
    hidden = {key for key in skipped if all(one.origin is Origin.FOLDER for one in state.labels.get(key, ()))}
    found = []
    for photo in _by_name(state):
        if photo.id in hidden:
            continue
        prediction = predictions.of(photo.id)
        if labels := state.labels.get(photo.id):
            ids, source = tuple(one.class_id for one in labels), labels[0].origin.value
        else:
            ids, source = (prediction.classes, PREDICTED) if prediction else ((), "")
        found.append(Result(photo, tuple(state.classes[key] for key in ids), source, prediction))
    return found


def best_results(state: State, predictions: Predictions, classes: Mapping[int, PhotoClass]) -> list[Result]:
    """The best of a model's `classes` for each photo that has a prediction, whatever its label."""
    found = []
    for photo in _by_name(state):
        if own := predictions.of(photo.id):
            of_best = replace(own, confidence=own.scores[own.best])  # with several labels it was the set's
            found.append(Result(photo, (classes[own.best],), PREDICTED, of_best))
    return found


def table_text(
    rows: Sequence[Result], classes: Sequence[PhotoClass], *, multi_label: bool, every_label: bool = False
) -> str:
    """CSV: path, label, confidence, who said it, whether it is unsure, capture time, class scores.

    `every_label` adds a last column with all the likely classes.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    last = ["labels"] if every_label else []
    writer.writerow([*_COLUMNS, *(f"score:{one.name}" for one in classes), *last])
    for row in rows:
        names, scores = [one.name for one in row.classes], row.prediction.scores if row.prediction else {}
        cells = [
            guard_cell(printable(row.photo.path)),
            guard_cell(join_labels(names) if multi_label else "".join(names)),
            _number(row.confidence),
            row.source,
            "yes" if row.unsure else "no",
            guard_cell(row.photo.captured or ""),
            *(_number(scores.get(one.id)) for one in classes),
        ]
        if every_label:
            cells.append(guard_cell(join_labels(one.name for one in classes if scores[one.id] >= 0.5)))
        writer.writerow(cells)
    return text.getvalue()


def _by_name(state: State) -> list[Photo]:
    return sorted(state.own_photos(), key=lambda photo: natural_key(photo.path))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"
