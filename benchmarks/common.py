"""What the photo benchmarks share: photo sets, seeded splits and printing."""

import argparse
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from milstudio.arrays import Floats, Ints
from milstudio.cli.console import Console
from milstudio.collection.collection import Collection
from milstudio.features.sets import FeatureSettings
from milstudio.learners.selection.folds import few_shot_split
from milstudio.models.bursts.likeness import Likeness
from milstudio.models.dataset import Dataset
from milstudio.models.photo_model import PhotoModel
from milstudio.parallel import limited_threads
from milstudio.store.photos import PhotoStore

FOLDERS = {"corel1k": "corel1k", "msrc": "msrc/images", "flowers": "flowers"}


@dataclass(frozen=True, eq=False)
class PhotoSet:
    store: PhotoStore
    whole: Dataset  # every photo, with its true label
    ids: Ints
    classes: Ints
    groups: Ints

    def split(self, shots: int | None, seed: int) -> tuple[Ints, Ints]:
        """Rows to train and to test on: `shots` of each class, or half. Near-copies stay together."""
        return few_shot_split(self.classes, self.groups, shots, seed)

    def column(self, name: str) -> Floats:
        return self.whole.frames.only(self.ids.tolist()).column(name).astype(np.float32)

    def dataset(self, rows: Iterable[int], classes: Ints | None = None, **settings: Any) -> Dataset:
        classes = self.classes if classes is None else classes
        labels = {int(self.ids[row]): [int(classes[row])] for row in rows}
        return self.whole.with_labels(labels).with_settings(**settings)

    def probabilities(self, train: Iterable[int], test: Ints, learner: str = "hsr") -> tuple[Ints, Floats]:
        """The class ids, and their probabilities for the test rows, as the app would give them."""
        photos = self.ids[test].tolist()
        model = PhotoModel(self.dataset(train, learner=learner))
        predictions = model.predict(self.whole.frames.only(photos))
        return np.array(model.class_ids), predictions.decide(photos).probabilities

    def accuracy(self, train: Iterable[int], test: Ints, learner: str = "hsr") -> float:
        classes, table = self.probabilities(train, test, learner)
        return float(np.mean(classes[table.argmax(axis=1)] == self.classes[test]))


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument(
        "--data", type=Path, default=Path("../shared/data"), help="the folder of the photo sets"
    )
    made.add_argument("--splits", type=int, default=5)
    made.add_argument(
        "--half",
        choices=("development", "unseen"),
        help="only the half that defaults were chosen on, or only the other",
    )
    return made


@contextlib.contextmanager
def photo_set(
    root: Path,
    features: str,
    half: str | None = None,
    *,
    words: bool = False,
    labels: dict[str, str] | None = None,
) -> Iterator[PhotoSet]:
    """The development half is every second file, in the order of their paths."""
    with limited_threads:
        collection = Collection(root, labels, features, project=False, reporter=Console())
        whole = collection.examples_with(FeatureSettings(features, words=words))
        ids = sorted(whole.frames, key=lambda key: Path(whole.state.photos[key].path))
        ids = ids if half is None else ids[half == "unseen" :: 2]
        classes = np.array([whole.labelled[key][0] for key in ids])
        yield PhotoSet(collection.store, whole, np.array(ids), classes, Likeness(whole, ids).groups())


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    line(*columns)
    print("|" + "---|" * len(columns))


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def percent(values: Sequence[float]) -> str:
    return f"{100 * np.mean(values):.1f}"
