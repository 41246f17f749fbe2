"""The sets, their halves, and the protocol's splits."""

import csv
import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.common import PhotoSet, photo_set
from milstudio.arrays import Bools, Floats, Ints
from milstudio.models.dataset import Dataset
from milstudio.models.photo_model import PhotoModel
from milstudio.project import edits
from milstudio.work import cached_property

NAMES = ("traps", "ranch", "tiles", "aerial", "birds")
BACKGROUNDS = {"traps": "empty", "ranch": "empty", "tiles": "free"}
HALVES = ("whole set", "development half", "other half")
Split = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False)
class HardSet:
    name: str
    root: Path
    photos: PhotoSet
    groups: Ints  # from `groups.csv`, else one for each photo

    @cached_property
    def development(self) -> Bools:
        """Every second group of each class, or of the set for a group that spans classes."""
        classes, chosen = self.photos.classes, np.zeros(len(self.groups), bool)
        for class_id in np.unique(classes):
            for rank, group in enumerate(np.unique(self.groups[classes == class_id])):
                inside = self.groups == group
                chosen[inside] = (rank if len(set(classes[inside])) == 1 else group) % 2 == 0
        return chosen

    @property
    def background(self) -> int | None:
        found = edits.find_class(self.photos.whole.state, BACKGROUNDS.get(self.name, ""))
        return found.id if found else None

    def splits(self, shots: int, count: int, half: str = HALVES[0]) -> list[Split]:
        """`shots` photos of each class, each from another group, and all photos outside those groups.

        A class always leaves one group to test on.
        """
        inside = dict(zip(HALVES, (True, self.development, ~self.development), strict=True))[half]
        splits = []
        for rng in map(np.random.default_rng, range(count)):
            train = []
            for class_id in np.unique(self.photos.classes):
                members = inside & (self.photos.classes == class_id)
                groups = rng.permutation(np.unique(self.groups[members]))[:-1][:shots]
                train += [rng.choice(np.flatnonzero(members & (self.groups == group))) for group in groups]
            splits.append(
                (np.array(train), np.flatnonzero(inside & ~np.isin(self.groups, self.groups[train])))
            )
        return splits

    def dataset(self, train: Ints, *, background: bool = False, **settings: Any) -> Dataset:
        dataset = self.photos.dataset(train, **settings)
        state = dataset.state.copy()
        state.apply(edits.set_background(state, self.background if background else None))
        return replace(dataset, state=state)

    def probabilities(self, dataset: Dataset, test: Ints) -> Floats:
        """With a column for each class id, in rising order."""
        photos = self.photos.ids[test].tolist()
        predictions = PhotoModel(dataset).predict(dataset.frames.only(photos))
        return predictions.decide(photos).probabilities

    def recall(self, dataset: Dataset, test: Ints) -> float:
        return self.mean_recall(
            np.take(dataset.class_ids, self.probabilities(dataset, test).argmax(axis=1)), test
        )

    def probe_recall(self, train: Ints, test: Ints) -> float:
        """Of logistic regression on the network's unit-length CLS token."""
        tokens = self.photos.column("whole")
        probe = LogisticRegression(C=100, max_iter=1000).fit(tokens[train], self.photos.classes[train])
        return self.mean_recall(probe.predict(tokens[test]), test)

    def mean_recall(self, predicted: Ints, test: Ints) -> float:
        truth = self.photos.classes[test]
        return float(np.mean([np.mean(predicted[truth == key] == key) for key in np.unique(truth)]))


@functools.cache
def hard_set(data: Path, name: str, features: str) -> HardSet:
    with photo_set(data / name / "images", features) as photos:
        paths = [photos.whole.state.photos[key].path for key in photos.ids.tolist()]
        return with_groups(name, data / name, photos, paths)


def with_groups(name: str, root: Path, photos: PhotoSet, groups: Iterable[object]) -> HardSet:
    """Those of the set's `groups.csv`, else the given ones."""
    if (table := root / "groups.csv").exists():
        with table.open(newline="", encoding="utf-8") as file:
            known = {row["path"]: row["group"] for row in csv.DictReader(file)}
        groups = [known[photos.whole.state.photos[key].path] for key in photos.ids.tolist()]
    return HardSet(name, root, photos, np.unique(list(groups), return_inverse=True)[1])
