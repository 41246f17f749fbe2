"""The surest photos of the classes that are known by name only. Only maps learn from them."""

from dataclasses import replace

import numpy as np

from milstudio.learners import likely_classes
from milstudio.models.bursts.likeness import Likeness
from milstudio.models.dataset import Dataset
from milstudio.models.words.regression import NameRegression, embeddings_of
from milstudio.project import Label, Origin

GUESSES = 6  # photos for each class
_SURE = 0.6
_CANDIDATES = 30  # the surest photos, from which the guesses are taken, at most one of each burst


def guesses(dataset: Dataset) -> dict[int, tuple[int, ...]]:
    """Return the classes of a few unlabelled photos that surely show a class known by name only.

    A name that surely fits no photo gets none.
    """
    photos = [photo for photo in dataset.frames if photo not in dataset.labelled]
    if not (dataset.name_only and photos):
        return {}
    names, known = NameRegression.of(dataset), np.array(dataset.known_ids)
    blocks = map(embeddings_of, dataset.frames.only(photos).blocks())
    table = np.concatenate([names.probabilities(names.scores(block)) for block in blocks])
    sure = likely_classes(table, names.multi_label) & (table >= _SURE)
    found: dict[int, tuple[int, ...]] = {}
    for column in np.flatnonzero(~names.labelled):
        rows = np.flatnonzero(sure[:, column])
        rows = rows[np.argsort(-table[rows, column], kind="stable")[:_CANDIDATES]]
        candidates = [photos[row] for row in rows]
        if not all(dataset.state.photos[photo].borrowed for photo in candidates):  # a model's are distinct
            rows = rows[np.sort(np.unique(Likeness(dataset, candidates).groups(), return_index=True)[1])]
        found |= {photos[row]: tuple(known[sure[row]].tolist()) for row in rows[:GUESSES]}
    return found


def with_guesses(dataset: Dataset) -> Dataset:
    """Return a dataset for learning maps, in which the `guesses` stand as labels."""
    if not (found := guesses(dataset)):
        return dataset
    state = dataset.state
    labels = {photo: tuple(Label(key, Origin.MODEL) for key in ids) for photo, ids in found.items()}
    return replace(dataset, state=replace(state, labels=state.labels | labels))
