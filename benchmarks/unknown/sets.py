"""The photo sets of these benchmarks, and a user who labels in the order "Label next"."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import FOLDERS, photo_set
from benchmarks.small_objects.sets import HardSet, with_groups
from milstudio.arrays import Ints
from milstudio.models import Dataset, PhotoModel, Predictions
from milstudio.project import Change
from milstudio.review import suggested


@functools.cache
def known_set(data: Path, name: str) -> HardSet:
    with photo_set(data / FOLDERS.get(name, f"{name}/images"), "deep") as photos:
        return with_groups(name, data / name, photos, photos.groups)


def folder_of(known: HardSet, rows: Ints, labelled: Ints) -> Dataset:
    """As if the folder held only these rows. It keeps the whole set's space, which takes no labels."""
    dataset, ids = known.photos.dataset(labelled), known.photos.ids
    state = dataset.state.copy()
    state.apply(Change(photos=dict.fromkeys(np.setdiff1d(ids, ids[rows]).tolist())))
    return replace(
        dataset,
        state=state,
        frames=dataset.frames.only(ids[rows].tolist()),
        saved_space=known.photos.whole.space,
    )


def most_of(known: HardSet, seed: int) -> Ints:
    """Nine tenths of the rows, so that the seeds differ also where nothing else is drawn."""
    count = len(known.photos.ids)
    return np.sort(np.random.default_rng(seed).permutation(count)[: round(0.9 * count)])


def label_next(known: HardSet, rows: Ints, step: int) -> Iterator[tuple[Dataset, Predictions]]:
    """The folder after each `step` of labels, without end."""
    row_of, labelled, model = dict(zip(known.photos.ids[rows].tolist(), rows.tolist(), strict=True)), [], None
    while True:
        dataset = folder_of(known, rows, np.array(labelled, int))
        model = PhotoModel(dataset).learn_sorting(model) if len(dataset.class_ids) > 1 else None
        predictions = model.predict() if model else Predictions(dataset.state)
        yield dataset, predictions
        labelled += [row_of[key] for key in suggested(dataset, predictions, list(row_of))[:step]]


def truth_of(known: HardSet) -> dict[int, int]:
    return dict(zip(known.photos.ids.tolist(), known.photos.classes.tolist(), strict=True))
