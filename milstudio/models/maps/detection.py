"""Find the small part that gives each class, from a dataset's labels and marks."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping

import numpy as np

from milstudio import features, learners
from milstudio.models.dataset import Dataset


def preferred_order(dataset: Dataset, groups: Mapping[int, int]) -> list[int]:
    """The examples, for wherever only some can be used. Content decides, and not the order of labelling."""
    photos = list(dataset.examples)
    keys = [zlib.crc32(dataset.fine_bags[photo].codes.tobytes()) for photo in photos]
    order = learners.fair_order(keys, list(dataset.examples.values()), [groups[photo] for photo in photos])
    return [photos[row] for row in order]


def detector_search(dataset: Dataset, groups: Mapping[int, int]) -> learners.Search:
    """Past a few labels a class, one more rarely changes it, and the last detectors serve on."""
    photos = preferred_order(dataset, groups)
    return learners.Search.among(
        [dataset.fine_bags[photo] for photo in photos],
        [dataset.examples[photo] for photo in photos],
        [groups[photo] for photo in photos],
        dataset.background,
        list(_fine_marks(dataset)),
    )


def _fine_marks(dataset: Dataset) -> Iterator[learners.FineMark]:
    """A mark for a class guides the search around it. One against it rejects just what it covers."""
    for photo, marks in dataset.marks.items():
        cells, parts = dataset.fine_bags[photo], dataset.analysis(photo).parts
        for mark in marks:
            if mark.class_id in dataset.class_ids and (spot := parts.within_window(mark.spot)):
                selected = (features.cells_near if mark.present else features.cells_under)(spot, cells)
                yield learners.FineMark(cells, mark.class_id, mark.present, selected.astype(np.float32))
