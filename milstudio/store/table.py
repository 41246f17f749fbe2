"""The instance table: the features of a collection's frames, in columns that are read a block at a time."""

import itertools
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from pathlib import Path

import numpy as np

from milstudio.arrays import Array, Bools, unit_length
from milstudio.features import PATCHES, SKETCH_SIDE, WORDS, Cells, FeatureSettings, Regions, Sighting
from milstudio.store.columns import Columns, Layout

BLOCK = 256  # frames that are read and scored at a time
_DERIVED = "derived-"


class InstanceTable:
    """The features of a collection, with a row for each frame under the digest of its file.

    Any thread may use it. Each row has room for the most regions and cells that its feature set can give. The
    column `counts` holds four numbers: the regions and the cells in use, and the rows and columns of the grid
    of patches.

    A sighting, which is what a fixed camera's frame shows that its companions do not, depends on other frames
    too. So sightings have columns and keys of their own. One that came with its frame, as a clip's does, is
    under the frame's digest.
    """

    def __init__(self, layout: Layout, folder: Path | None = None) -> None:
        self.columns, self._folder, self._lock = Columns(layout, folder), folder, threading.Lock()
        self._derived: tuple[str, Columns] | None = None
        shapes = Sighting.shapes(PATCHES.width)
        self.sightings = Columns(
            {name: ("<f2", shape) for name, shape in shapes.items()}, folder and folder / "sightings"
        )

    @classmethod
    def of(cls, settings: FeatureSettings, folder: Path | None = None) -> "InstanceTable":
        """Open a table whose columns suit these feature settings. Without a `folder` it is in memory."""
        kind, regions = settings.feature_set, settings.regions
        shapes = {
            "counts": (4,),
            "features": (regions, kind.width),
            "whole": (kind.width,),
            "importance": (regions,),
            "objectness": (regions,),
            "sketch": (3 * SKETCH_SIDE**2,),
            "views": (len(kind.presets.context) - 1, kind.width),
            "embedding": (WORDS.width * settings.words,),
            "codes": (kind.cells, kind.width // 2),
            "attention": (kind.cells,),
            "grid": (kind.patches,),
        }
        return cls({name: (_TYPES.get(name, "<f2"), shape) for name, shape in shapes.items()}, folder)

    def __contains__(self, key: object) -> bool:
        return key in self.columns

    def add(self, frames: Mapping[str, Regions]) -> None:
        """Add frames by digest, with any sightings that they bring. Known digests are skipped."""
        self.add_sightings({key: regions.sighting for key, regions in frames.items() if regions.sighting})
        if new := {key: _row(regions) for key, regions in frames.items() if key not in self}:
            values = {
                name: np.zeros((len(new), *shape), kind)
                for name, (kind, shape) in self.columns.layout.items()
            }
            for place, row in enumerate(new.values()):
                for name, array in row.items():
                    values[name][place][tuple(map(slice, array.shape))] = array
            self.columns.append(list(new), values)

    def add_sightings(self, sightings: Mapping[str, Sighting]) -> None:
        if new := {key: one for key, one in sightings.items() if key not in self.sightings}:
            values = {
                name: np.array([getattr(one, name) for one in new.values()]) for name in self.sightings.layout
            }
            self.sightings.append(list(new), values)

    def derived(self, name: str, layout: Layout) -> Columns:
        """Return further columns that are computed from this table. Only the latest `name`'s are kept."""
        with self._lock:
            if self._derived is None or self._derived[0] != name:
                folder = self._folder and self._folder / f"{_DERIVED}{name}"
                for other in folder.parent.glob(f"{_DERIVED}*") if folder else ():
                    if other != folder:
                        shutil.rmtree(other, ignore_errors=True)
                self._derived = name, Columns(layout, folder)
            return self._derived[1]


class Frames(Mapping[int, Regions]):
    """An ordered mapping from photo ids to their rows of an instance table.

    It is a snapshot, since rows never change.
    """

    def __init__(
        self, table: InstanceTable, digests: Mapping[int, str], compared: Mapping[int, str] | None = None
    ) -> None:
        """Map each photo to the row that `digests` names.

        `compared` gives, by photo, the keys of the sightings that the second pass of indexing has made.
        """
        self.table, self.digests, self._compared = table, digests, compared or {}

    @classmethod
    def of(cls, frames: Mapping[int, Regions]) -> "Frames":
        """Put these photos' features into a new table in memory, and return its frames."""
        shapes: dict[str, list[tuple[int, ...]]] = {}
        for row in map(_row, frames.values()):
            for name, array in row.items():
                shapes.setdefault(name, []).append(array.shape)
        most = {name: tuple(np.max(found, axis=0).tolist()) for name, found in shapes.items()}
        table = InstanceTable({name: (_TYPES.get(name, "<f2"), shape) for name, shape in most.items()})
        table.add({str(photo): regions for photo, regions in frames.items()})
        return cls(table, {photo: str(photo) for photo in frames})

    def __len__(self) -> int:
        return len(self.digests)

    def __iter__(self) -> Iterator[int]:
        return iter(self.digests)

    def __contains__(self, photo: object) -> bool:
        return photo in self.digests

    def __getitem__(self, photo: int) -> Regions:
        one = self.only([photo])
        row = {name: one.column(name)[0] for name in self.table.columns.layout}
        (regions, count, rows, columns), cells = row["counts"].tolist(), None
        if count:
            grid = row["grid"][: rows * columns]
            cells = Cells(
                row["codes"][:count], np.bincount(grid), row["attention"][:count], grid.reshape(rows, -1)
            )
        return Regions(
            row["features"][:regions],
            row["whole"],
            row["importance"][:regions],
            row["objectness"][:regions],
            row["sketch"],
            tuple(row["views"]),
            cells,
            row["embedding"] if row["embedding"].any() else None,
            self.sighting(photo),
        )

    def keys(self) -> KeysView[int]:
        return self.digests.keys()

    def only(self, photos: Iterable[int]) -> "Frames":
        """Return the frames of just these photos, in the order given."""
        return Frames(self.table, {photo: self.digests[photo] for photo in photos}, self._compared)

    def blocks(self, size: int = BLOCK) -> Iterator["Frames"]:
        """Split the frames into consecutive blocks of at most `size`."""
        photos = list(self.digests)
        return (self.only(photos[first : first + size]) for first in range(0, len(photos), size))

    def has_same(self, other: "Frames", photo: int) -> bool:
        """Return whether both hold the photo under the same key of the same table."""
        return (
            self.table is other.table
            and photo in self
            and photo in other
            and self.key(photo) == other.key(photo)
        )

    def key(self, photo: int) -> str:
        """Return a key for all that is known of a photo: that of its sighting, or else its digest."""
        return self._compared.get(photo) or self.digests[photo]

    def sighted(self) -> Bools:
        """Return whether each photo has a sighting, with shape (photos,)."""
        return np.array([self.key(photo) in self.table.sightings for photo in self.digests], bool)

    def sighting(self, photo: int) -> Sighting | None:
        key, columns = self.key(photo), self.table.sightings
        return (
            Sighting(*(columns.take(name, [key])[0] for name in columns.layout)) if key in columns else None
        )

    def sightings(self, name: str) -> Array:
        """Return the `Sighting` field of this name, with a row for each photo: zeros if it has none."""
        columns, sighted = self.table.sightings, self.sighted()
        found = np.zeros((len(self), *columns.layout[name][1]), np.float32)
        found[sighted] = columns.take(name, list(map(self.key, itertools.compress(self.digests, sighted))))
        return found

    def looks(self, name: str) -> Array:
        """Return the `look` or `pooled` field of each photo's sighting, with shape (photos, 2 d).

        A photo without a sighting gets its whole-photo features and its first further view instead, joined at
        unit length.
        """
        looks, lacking = self.sightings(name), ~self.sighted()
        if lacking.any():
            plain = self.only(itertools.compress(self, lacking))
            looks[lacking] = unit_length(
                np.hstack([plain.column("whole"), plain.column("views")[:, 0]], dtype=np.float32)
            )
        return looks

    def column(self, name: str) -> Array:
        """Return a field of `Regions` or of its cells, with a row for each photo, padded with zeros."""
        return self.table.columns.take(name, list(self.digests.values()))

    def derive(
        self, name: str, layout: Layout, make: Callable[["Frames"], Mapping[str, Array]]
    ) -> list[Array]:
        """Return an array for each derived column of `layout`, with a row for each photo.

        Rows that are not yet kept under this `name` are computed by `make`, a block at a time.
        """
        columns = self.table.derived(name, layout)
        lacking = {digest: photo for photo, digest in self.digests.items() if digest not in columns}
        for block in self.only(lacking.values()).blocks(BLOCK // 4):
            columns.append(list(block.digests.values()), make(block))
        return [columns.take(column, list(self.digests.values())) for column in layout]


_TYPES = {
    "counts": "<u2",
    "codes": "u1",
    "attention": "<f4",
    "grid": "u1",
}  # the others are at half precision


def _row(regions: Regions) -> dict[str, Array]:
    cells = regions.cells
    row = {
        name: getattr(regions, name) for name in ("features", "whole", "importance", "objectness", "sketch")
    }
    row["views"] = np.reshape(regions.views, (len(regions.views), len(regions.whole)))
    row["embedding"] = np.empty(0) if regions.embedding is None else regions.embedding
    row["counts"] = np.array(
        [len(regions.features), *((len(cells.sizes), *cells.grid.shape) if cells else (0, 0, 0))]
    )
    if cells:
        row |= {"codes": cells.codes, "attention": cells.attention, "grid": cells.grid.ravel()}
    return row
