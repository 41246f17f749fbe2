"""How many visits are lost when the empty bursts of `traps` are set aside."""

import argparse
import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.cameras.survey import Cameras, read_rows
from benchmarks.common import heading, line, percent
from milstudio.arrays import Floats, Ints
from milstudio.features import FeatureSettings
from milstudio.models import Bursts, PhotoModel

_LABELLED = 5  # bursts of each class
_REMOVED = 0.8  # of the empty bursts


@dataclass(frozen=True, eq=False)
class Card:
    """One camera's bursts.

    A burst's class is the animal that most of its frames are filed under, if any is.
    """

    cameras: Cameras
    bursts: list[tuple[int, ...]]
    classes: Ints
    visits: Ints

    @classmethod
    def of(cls, cameras: Cameras) -> "Card":
        ids = cameras.ids.tolist()
        bursts, groups = (
            Bursts.stored(cameras.whole.state).among(ids),
            dict(zip(ids, cameras.column("group"), strict=True)),
        )
        labels = [[cameras.whole.labelled[photo][0] for photo in burst] for burst in bursts]
        classes = [
            max(own, key=lambda key, own=own: (key != cameras.empty, own.count(key))) for own in labels
        ]
        visits = [
            groups[burst[own.index(key)]] for burst, own, key in zip(bursts, labels, classes, strict=True)
        ]
        return cls(cameras, bursts, np.array(classes), np.unique(visits, return_inverse=True)[1])

    def trial(self, seed: int) -> Floats:
        """The share of the visits that are lost, and the mean recall of the classes over the bursts."""
        random, train, empty = np.random.default_rng(seed), [], self.cameras.empty
        for key in np.unique(self.classes):
            for visit in random.permutation(np.unique(self.visits[self.classes == key]))[:_LABELLED]:
                train.append(random.choice(np.flatnonzero((self.classes == key) & (self.visits == visit))))
        labels = {photo: (int(self.classes[row]),) for row in train for photo in self.bursts[row]}
        test = np.flatnonzero(~np.isin(self.visits, self.visits[train]))
        predictions = PhotoModel(self.cameras.whole.with_labels(labels)).predict()
        table, truth = (
            predictions.decide_together([self.bursts[row] for row in test]).probabilities,
            self.classes[test],
        )
        emptiness = table[:, empty - 1]
        kept = emptiness < np.quantile(emptiness[truth == empty], 1 - _REMOVED, method="lower")
        visits = self.visits[test]
        lost = 1 - len(np.intersect1d(visits[truth != empty], visits[kept])) / len(
            np.unique(visits[truth != empty])
        )
        return np.array(
            [
                lost,
                np.mean([np.mean(table.argmax(axis=1)[truth == key] + 1 == key) for key in np.unique(truth)]),
            ]
        )


@contextlib.contextmanager
def card(data: Path) -> Iterator[Cameras]:
    """The frames in one folder, as they came off the camera."""
    with tempfile.TemporaryDirectory() as folder:
        rows = {}
        for row in read_rows(data / "traps/groups.csv"):
            label, name = row["path"].split("/")
            rows[name] = row | {"label": label}
            shutil.copyfile(data / "traps/images" / row["path"], Path(folder, name))
        yield Cameras.read(Path(folder), rows, FeatureSettings())


def empties(options: argparse.Namespace) -> None:
    heading(
        "Four fifths of the empty bursts removed",
        "Method",
        "Visits lost, %",
        "Worst split, %",
        "Mean recall, %",
    )
    with card(options.data) as cameras:
        for title, variant in (("The app", cameras), ("Without what moved", cameras.without_sightings())):
            lost, recall = np.transpose([*map(Card.of(variant).trial, range(options.splits))])
            line(title, percent(lost), percent([max(lost)]), percent(recall))
