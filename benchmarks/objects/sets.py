"""The sets with boxes, and the protocol's splits."""

import csv
import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from milstudio.cli.console import Console
from milstudio.collection.collection import Collection
from milstudio.models import Dataset
from milstudio.project import Object, ObjectFile, import_objects, read_objects

GIVEN = {"airports": 2, "apples": 5, "aerial": 3, "boards": 10}  # photos; on aerial, for each class


@dataclass(frozen=True, eq=False)
class BoxedSet:
    name: str
    bare: Dataset  # with every class, and no label or object
    truth: Mapping[int, tuple[Object, ...]]  # for every photo, in the order of their paths
    groups: Mapping[int, str]

    @property
    def development(self) -> set[int]:
        """Every second photo. The defaults were chosen on these."""
        return set(list(self.truth)[::2])

    def split(self, seed: int, *, development: bool = False) -> tuple[list[int], list[int]]:
        """The given photos, and all those outside their groups."""
        rng, pool = (
            np.random.default_rng(seed),
            [p for p in self.truth if not development or p in self.development],
        )
        order, count = (
            rng.permutation([photo for photo in pool if self.truth[photo]]).tolist(),
            GIVEN[self.name],
        )
        if self.name == "aerial":
            turns: Counter[int] = Counter()
            given = [
                p
                for p in order
                if not turns.update([key := self.truth[p][0].class_id]) and turns[key] <= count
            ]
        else:  # from half of the groups, so that some are left to test on
            groups = rng.permutation(sorted(set(self.groups.values()))).tolist()
            given = [photo for photo in order if self.groups[photo] in groups[: len(groups) // 2]][:count]
        used = {self.groups[photo] for photo in given}
        return given, [photo for photo in pool if self.groups[photo] not in used]

    def dataset(self, given: Sequence[int], way: str) -> Dataset:
        if way == "labels":
            return self.bare.with_labels({photo: [self.truth[photo][0].class_id] for photo in given})
        return with_objects(self.bare, {photo: self.truth[photo] for photo in given}, clicks=way == "clicks")


def with_objects(
    dataset: Dataset, objects: Mapping[int, Sequence[Object]], *, clicks: bool = False
) -> Dataset:
    """As `--objects` gives them. A click is off the box's middle by about a tenth of its size."""
    state, rng = dataset.state.copy(), np.random.default_rng(0)
    ids = sorted({one.class_id for held in objects.values() for one in held})

    def listed(one: Object) -> Object:
        x, y = np.clip(rng.normal((one.x, one.y), (0.1 * one.width, 0.1 * one.height)), 0, 1).tolist()
        return replace(Object(0, x, y) if clicks else one, class_id=ids.index(one.class_id))

    names = tuple(state.classes[key].name for key in ids)
    file = ObjectFile(names, {photo: tuple(map(listed, held)) for photo, held in objects.items()}, ())
    state.apply(import_objects(state, file))
    return replace(dataset, state=state)


@functools.cache
def boxed_set(data: Path, name: str, features: str = "deep") -> BoxedSet:
    root = data / name
    photos = Collection(root / "images", {}, features, project=False, reporter=Console())
    photos.index()
    state = photos.state.copy()
    state.apply(
        import_objects(state, read_objects(root / "boxes.csv", state, photos.root, photos.store.size))
    )
    photos.state.classes, photos.state.next_class = state.classes, state.next_class
    paths, groups = {photo.id: photo.path for photo in state.own_photos()}, {}
    if (root / "meta.csv").exists():
        with (root / "meta.csv").open(newline="", encoding="utf-8") as file:
            groups = {row["path"]: row["group"] for row in csv.DictReader(file)}
    truth = {key: state.objects.get(key, ()) for key in sorted(paths, key=paths.__getitem__)}
    return BoxedSet(
        name, photos.dataset(), truth, {k: groups.get(f"images/{p}") or p for k, p in paths.items()}
    )
