"""The set `cameras` as a survey: a folder for each camera, with running numbers and capture times."""

import contextlib
import csv
import itertools
import struct
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from milstudio import Collection
from milstudio.arrays import Array, Bools, Floats, Ints
from milstudio.cli.console import Console
from milstudio.features import FeatureSettings
from milstudio.models import Dataset, PhotoModel
from milstudio.project import edits

EMPTY, LEFT_OUT = "empty", "bird_spec"
Row = dict[str, str]
Boxes = dict[str, list[list[int]]]


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_boxes(data: Path) -> Boxes:
    """Return the true boxes of each path of the set, as left, top, right and bottom."""
    boxes: Boxes = defaultdict(list)
    for row in read_rows(data / "cameras/boxes.csv"):
        boxes[row["path"]].append([int(row[edge]) for edge in ("x0", "y0", "x1", "y1")])
    return boxes


def write_survey(data: Path, root: Path) -> dict[str, Row]:
    """Frames of a sequence are a second apart, and sequences five hours. Returns each new path's row."""
    rows, written = [row for row in read_rows(data / "cameras/meta.csv") if row["label"] != LEFT_OUT], {}
    rows.sort(key=lambda row: (row["camera"], row["group"], int(row["frame"])))
    sequences = sorted({row["group"] for row in rows})
    for camera, frames in itertools.groupby(rows, lambda row: row["camera"]):
        (root / camera).mkdir(parents=True)
        for number, row in enumerate(frames, 1):
            time = datetime(2024, 5, 1) + timedelta(
                hours=5 * sequences.index(row["group"]), seconds=int(row["frame"])
            )
            written[path := f"{camera}/IMG_{number:04}.JPG"] = row
            (root / path).write_bytes(with_time((data / "cameras" / row["path"]).read_bytes(), time))
    return written


def with_time(jpeg: bytes, time: datetime) -> bytes:
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
    block = exif.tobytes()
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(block) + 2) + block + jpeg[2:]


@dataclass(frozen=True, eq=False)
class Cameras:
    """Indexed photos or clips, each with a row of its set's `meta.csv`."""

    collection: Collection
    whole: Dataset  # with every true label
    ids: Ints
    rows: list[Row]

    @classmethod
    def read(cls, root: Path, rows: dict[str, Row], features: FeatureSettings) -> "Cameras":
        labels = {path: row["label"] for path, row in rows.items()}
        collection = Collection(
            root, labels, features.kind, project=False, background=EMPTY, reporter=Console()
        )
        whole = collection.examples_with(features)
        ids = sorted(whole.labelled, key=lambda key: whole.state.photos[key].path)
        return cls(collection, whole, np.array(ids), [rows[whole.state.photos[key].path] for key in ids])

    def column(self, name: str) -> Array:
        return np.array([row[name] for row in self.rows])

    @property
    def classes(self) -> Ints:
        return np.array([self.whole.labelled[key][0] for key in self.ids.tolist()])

    @property
    def empty(self) -> int:
        found = edits.find_class(self.whole.state, EMPTY)
        assert found is not None
        return found.id

    def half(self, name: str | None) -> Bools:
        """The development half is every second camera. None takes all."""
        cameras = self.column("camera")
        return np.isin(cameras, np.unique(cameras)[name == "unseen" :: 2 if name else 1])

    def split(self, seed: int, each: int = 3, empties: int = 6) -> tuple[Ints, Ints]:
        """`each` rows from two cameras a species and `empties` of those cameras; all of the other cameras."""
        random, classes, cameras = np.random.default_rng(seed), self.classes, self.column("camera")
        train: list[int] = []
        for key in np.setdiff1d(classes, self.empty):
            for camera in random.permutation(np.unique(cameras[classes == key]))[:2]:
                train += random.permutation(np.flatnonzero((classes == key) & (cameras == camera)))[
                    :each
                ].tolist()
        labelled = np.isin(cameras, cameras[train])
        train += random.permutation(np.flatnonzero(labelled & (classes == self.empty)))[:empties].tolist()
        return np.array(train), np.flatnonzero(~labelled)

    def labelled_at(self, rows: Ints) -> Dataset:
        """Return the dataset with the true labels of these rows alone."""
        return self.whole.with_labels({key: self.whole.labelled[key] for key in self.ids[rows].tolist()})

    def probabilities(self, train: Ints, test: Ints) -> Floats:
        """As the app gives them, with a column for each class id from 1."""
        dataset = self.labelled_at(train)
        model, photos = PhotoModel(dataset), self.ids[test].tolist()
        table = np.zeros((len(test), len(dataset.state.classes)))
        table[:, np.subtract(model.class_ids, 1)] = (
            model.predict(dataset.frames.only(photos)).decide(photos).probabilities
        )
        return table

    def without_sightings(self) -> "Cameras":
        frames = type(self.whole.frames)(self.whole.frames.table, self.whole.frames.digests)
        bare = replace(
            self.whole, frames=frames, analysis=lambda key: self.whole.analysis(key).with_sighting(None)
        )
        return replace(self, whole=bare)


@contextlib.contextmanager
def survey(data: Path, features: FeatureSettings) -> Iterator[Cameras]:
    with tempfile.TemporaryDirectory() as folder:
        yield Cameras.read(Path(folder), write_survey(data, Path(folder)), features)
