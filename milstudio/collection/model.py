"""A trained model as a Python object. It uses class names and paths, and belongs to no folder."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from milstudio.arrays import Floats
from milstudio.collection.folder import open_store
from milstudio.collection.reporting import Reporter, with_weights
from milstudio.errors import InputError, WeightsError
from milstudio.export import Results, Tally, annotate, check_target
from milstudio.models import (
    UNUSUAL,
    Dataset,
    PhotoModel,
    SavedModel,
    borrow,
    dataset_in_memory,
    objects,
    read_model,
    require_classes,
    restore_examples,
    save_examples,
    save_model,
)
from milstudio.parallel import limited_threads
from milstudio.project import Photo, edits

if TYPE_CHECKING:
    from milstudio.collection.collection import Collection


@dataclass(frozen=True)
class PredictedPhoto:
    """The prediction for one photo, as `Model.predict` returns it and `milstudio predict` prints it."""

    path: str
    label: str  # the best class
    confidence: float
    unsure: bool
    scores: dict[str, float]
    labels: tuple[str, ...]  # the best class or, from a multi-label model, all that are likely
    unusual: float = 0.0  # from 0 to 1: how unlike every labelled photo it is
    moment: float | None = None  # for a clip, the time in seconds of the frame that decided
    site: str | None = None


@dataclass(frozen=True)
class FoundObject:
    """One object that `Model.find` has found. Places and areas are in pixels of the upright photo."""

    path: str
    label: str
    confidence: float
    box: tuple[float, float, float, float]  # left, top, right, bottom
    area: float  # enclosed by its outline
    outline: list[Floats] = field(repr=False, compare=False)  # closed curves, each (corners, 2) as x and y


class Model:
    """A trained model that sorts photos, finds objects and draws saliency maps.

    Get one from `Collection.fit` or `load_model`. It holds its examples (the labelled photos that it learns
    from), so it no longer needs their files.
    """

    @limited_threads
    def __init__(self, saved: SavedModel, weights: Path | None, reporter: Reporter) -> None:
        self._store, self._reporter = open_store(Path(), weights, reporter, check=False), reporter
        restore = functools.partial(restore_examples, saved, self._store)
        try:
            dataset = with_weights(restore, reporter)
        except WeightsError as error:
            reporter.warn(
                f"{error.__cause__ or error}; without them, this older model's examples "
                "may miss small objects and heed printed strips"
            )
            dataset = restore(offline=True)
        self._model = PhotoModel(dataset)
        self._become(dataset)

    def __repr__(self) -> str:
        return f"<Model of {self.examples} photos of {len(self.classes)} classes, {self.features} features>"

    def __reduce__(self) -> tuple[type[Self], tuple[SavedModel, Path | None, Reporter]]:
        return type(self), (save_examples(self._dataset, self._store), self._store.weights, Reporter())

    @property
    def classes(self) -> list[str]:
        """The names of the classes that the model sorts photos into or counts."""
        return [self._dataset.state.classes[key].name for key in self._class_ids]

    @property
    def name_only(self) -> list[str]:
        """The `classes` that have no example, and are known only by their name or description."""
        return [self._dataset.state.classes[key].name for key in self._dataset.name_only]

    @property
    def can_sort(self) -> bool:
        """Whether the model can `predict`.

        A model of one class can only `find` its objects, unless that class is the background.
        """
        return self._model.can_sort

    @property
    def words(self) -> bool:
        """Whether the model uses the network that understands class names."""
        return self._dataset.settings.features.words

    @property
    def examples(self) -> int:
        """The number of photos that the model learns from."""
        return len(self._dataset.examples)

    @property
    def features(self) -> str:
        """The name of the model's feature set."""
        return self._dataset.settings.features.kind

    @property
    def learner(self) -> str:
        return self._dataset.settings.learner

    @property
    def published(self) -> bool:
        """Whether the learner sorts as its paper has it, by the regions alone."""
        return self._dataset.settings.published

    def predict(self, photos: Collection) -> list[PredictedPhoto]:
        """Predict the class of each photo in the collection's `paths`.

        The photos are read with the model's features, whatever the collection's own are.
        """
        require_classes(self._dataset, to_sort=True)
        names, results = dict(zip(self._class_ids, self.classes, strict=True)), self.results(photos)
        return [
            PredictedPhoto(
                row.photo.path,
                names[prediction.best],
                prediction.confidence,
                prediction.unsure,
                {names[key]: score for key, score in prediction.scores.items()},
                tuple(names[key] for key in prediction.classes),
                prediction.unusual,
                row.photo.moment,
                results.state.survey.site_of(row.photo),
            )
            for row in results.rows
            if (prediction := row.prediction)
        ]

    @limited_threads
    def find(self, photos: Collection) -> list[FoundObject]:
        """Find the objects in a collection's photos, by the model alone, and return a row for each.

        A photo that cannot be searched is reported and has no rows.
        """
        results, tally, rows = self.results(photos), Tally("photo"), list[FoundObject]()
        with photos.counting("Finding objects", len(results.rows)):
            for photo in with_weights(lambda: list(annotate(results, results.rows, tally)), self._reporter):
                path, (width, height) = photo.row.photo.path, photo.size
                for known, one in photo.objects:
                    box, rings = photo.census.pixels(one), [ring * photo.size for ring in one.rings]
                    rows.append(
                        FoundObject(
                            path, known.name, photo.confidence(one), box, one.area * width * height, rings
                        )
                    )
        for problem in tally.problems:
            self._reporter.warn(problem)
        return rows

    @limited_threads
    def saliency(self, photo: str | os.PathLike[str], label: str) -> Floats:
        """Return a map of where a class is in a photo, shape (height, width), with values from 0 to 1.

        The map is upright and at most 256 pixels a side. It is dark everywhere for the background, and for a
        class known by name only that no photo surely showed. If the background is the only class, its map
        shows what is unlike it, and `label` may also be "unusual".
        """
        alone, features = self._dataset.only_background and label == UNUSUAL, self._dataset.settings.features
        class_id = self._class_ids[0] if alone else self._class_id(label)
        analyse = functools.partial(
            self._store.analysis, Photo(0, str(Path(photo).absolute()), 0, 0), features
        )
        maps = self._model.maps(with_weights(analyse, self._reporter))
        return maps.draw(class_id) / np.float32(255)

    @limited_threads
    def add(self, photos: Collection) -> Self:
        """Also learn from a collection's labelled photos, of known or new classes, and return the model."""
        dataset, theirs = self._dataset, photos.examples_with(self._dataset.settings.features)
        added = restore_examples(save_examples(theirs, photos.store), self._store)
        analyses = {
            photo.digest: side.analysis(photo.id)
            for side in (added, dataset)
            for photo in side.state.photos.values()
        }
        state = dataset.state.copy()
        state.apply(borrow(state, added, into_model=True))
        known = {key: analyses[photo.digest] for key, photo in state.photos.items()}
        grown = dataset_in_memory(state, known, dataset.words, self._store)
        seen = {
            key: own
            for side in (added, dataset)
            if side.evidence
            for key, own in side.evidence.photos.items()
        }
        evidence = objects.Evidence("saved", seen) if seen else None
        return self._become(replace(grown, saved_space=dataset.saved_space, evidence=evidence))

    @limited_threads
    def forget(self, label: str) -> Self:
        """Forget a class, with its examples and objects."""
        state = self._dataset.state.copy()
        state.apply(edits.forget_class(state, self._class_id(label)))
        return self._become(replace(self._dataset, state=state))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `milstudio train` writes. It replaces any file but a photo."""
        check_target(Path(path), overwrite=True)
        with self._reporter.working("Saving"):
            saved = save_model(Path(path), self._dataset, self._store)
        self._reporter.tell(f"{path}: {saved.contents}")

    @limited_threads
    def results(self, photos: Collection) -> Results:
        """Predict a collection's photos, and return the `Results` that `milstudio predict` exports."""
        require_classes(self._dataset)
        others = photos.indexed_with(self._dataset.settings.features, compare=self._dataset.learns_sightings)
        if (evidence := self._dataset.evidence) and self._dataset.settings.weighs_objects:
            keys = zip(others.frames, objects.content_keys(others.frames), strict=True)
            unseen = [photo for photo, key in keys if key not in evidence.photos]
            with photos.counting("Looking for objects", len(unseen)):
                seen = with_weights(
                    lambda: objects.Finder.of(self._model).weigh(others, unseen), self._reporter
                )
            evidence.photos.update(seen)
        with self._reporter.working("Predicting"):
            return Results.of_others(self._model, photos.store, others)

    @property
    def _dataset(self) -> Dataset:
        return self._model.dataset

    @property
    def _class_ids(self) -> list[int]:
        """The ids of the model's classes, including those that it only counts."""
        state = self._dataset.state
        held = state.objects.values() if state.settings.counting else ()
        return sorted(
            {*self._model.class_ids, *(one.class_id for some in held for one in some if one.present)}
        )

    def _become(self, dataset: Dataset) -> Self:
        """Replace the inner model by one that is learned from `dataset`."""
        model = PhotoModel(dataset)
        self._model = model.learn_sorting(self._model) if model.can_sort else model
        return self

    def _class_id(self, name: str) -> int:
        found = edits.find_class(self._dataset.state, str(name))
        if found is None or found.id not in self._class_ids:
            raise InputError(f"{name!r} is not one of the classes {self.classes}")
        return found.id


@limited_threads
def load_model(
    path: str | os.PathLike[str],
    *,
    weights: str | os.PathLike[str] | None = None,
    reporter: Reporter | None = None,
) -> Model:
    """Load a model that `milstudio train`, the window or `Model.save` wrote. Nothing in the file is run."""
    return Model(read_model(Path(path)), None if weights is None else Path(weights), reporter or Reporter())
