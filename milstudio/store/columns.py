"""Append-only columns of arrays on disk, which are mapped into memory only while they are read."""

import contextlib
import logging
import math
import mmap
import os
import threading
import weakref
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from milstudio.arrays import Array, Ints

#: For each column, the type and the shape of one row.
Layout = Mapping[str, tuple[str, tuple[int, ...]]]

LONGEST_KEY = 44
_INDEX = np.dtype([("key", f"S{LONGEST_KEY}"), ("checksum", "<u4")])
_CHECKED = 32  # rows checked on opening: the last, which a crash may cut short, and as many others
_log = logging.getLogger(__name__)


class Columns:
    """A table of rows by key, with a file for each column and one for the index of the keys.

    Any thread may use it, and several programs may share it. A row never changes. Rows stay in memory if
    there is no `folder` or if it cannot take them. A damaged folder is emptied, since all of it can be made
    again.
    """

    def __init__(self, layout: Layout, folder: Path | None = None) -> None:
        self.layout, self._folder, self._lock = layout, folder, threading.Lock()
        self._rows: dict[str, int] = {}  # row numbers by key; those in memory count down from -1
        self._in_memory: list[dict[str, Array]] = []
        self._files: dict[str, int] = {}
        weakref.finalize(self, _close, self._files)
        for anew in (False, True) if folder else ():
            try:
                self._open(anew=anew)
                return
            except (OSError, ValueError) as error:
                _log.debug("the table at %s cannot be read: %s", folder, error)
                _close(self._files)
                self._rows = {}
        self._folder = None

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def append(self, keys: Sequence[str], values: Mapping[str, Array]) -> None:
        """Add a row for each key. `values` holds an array for every column, with a row for each key."""
        arrays = {name: np.ascontiguousarray(values[name], kind) for name, (kind, _) in self.layout.items()}
        with self._lock:
            if self._folder:
                with contextlib.suppress(OSError):
                    first = self._write(keys, arrays)
                    self._rows.update(zip(keys, range(first, first + len(keys)), strict=True))
                    return
                self._folder = None
            for place, key in enumerate(keys):
                self._in_memory.append({name: array[place] for name, array in arrays.items()})
                self._rows[key] = -len(self._in_memory)

    def take(self, name: str, keys: Sequence[str]) -> Array:
        """Return a copy of one column's rows for these keys, with shape (keys, *shape of a row)."""
        (kind, shape), rows = self.layout[name], np.array([self._rows[key] for key in keys], int)
        if len(rows) and rows.min() >= 0:
            return self._read(name, rows)
        found = np.empty((len(rows), *shape), kind)
        for place in np.flatnonzero(rows < 0):
            found[place] = self._in_memory[-1 - rows[place]][name]
        if (rows >= 0).any():
            found[rows >= 0] = self._read(name, rows[rows >= 0])
        return found

    def _open(self, *, anew: bool) -> None:
        assert self._folder is not None
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._locked():
            for name in (*self.layout, "index"):
                if anew:  # other programs keep the old files, which truncating would pull from under them
                    (self._folder / name).unlink(missing_ok=True)
                flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
                self._files[name] = os.open(self._folder / name, flags, 0o644)
            index = np.fromfile(self._folder / "index", _INDEX, self._count())
        if not len(index):
            return
        last = len(index) - 1
        rows = np.union1d(
            np.linspace(0, last, _CHECKED).astype(int), range(max(last - _CHECKED, 0), last + 1)
        )
        if (
            _checksums({name: self._read(name, rows) for name in self.layout})
            != index["checksum"][rows].tolist()
        ):
            raise ValueError("it is damaged")
        self._rows = {key.decode(): row for row, key in enumerate(index["key"].tolist())}

    def _write(self, keys: Sequence[str], arrays: Mapping[str, Array]) -> int:
        """Write rows at the end of the files, and return the number of the first.

        The index is written last, so that it never names a row that is not there.
        """
        index = np.array(list(zip(keys, _checksums(arrays), strict=True)), _INDEX)
        with self._locked():
            first = self._count()
            for name, array in (*arrays.items(), ("index", index)):
                os.lseek(self._files[name], first * (array.nbytes // len(keys)), os.SEEK_SET)
                if os.write(self._files[name], array.tobytes()) != array.nbytes:
                    raise OSError("the drive is full")
        return first

    def _read(self, name: str, rows: Ints) -> Array:
        kind, shape = self.layout[name]
        shape = (int(rows.max()) + 1, *shape)
        if not (size := math.prod(shape) * np.dtype(kind).itemsize):
            return np.empty(shape, kind)[rows]
        with mmap.mmap(self._files[name], size, access=mmap.ACCESS_READ) as mapped:
            return np.ndarray(shape, kind, mapped).take(rows, axis=0)

    def _count(self) -> int:
        return os.fstat(self._files["index"]).st_size // _INDEX.itemsize

    def _locked(self) -> FileLock:
        assert self._folder is not None
        return FileLock(self._folder / "lock", timeout=5)


def _checksums(arrays: Mapping[str, Array]) -> list[int]:
    """Return a checksum for each row, over the first and last 64 bytes of its value in each column."""
    flat = (array.reshape(len(array), array.size // len(array)).view(np.uint8) for array in arrays.values())
    return list(map(zlib.crc32, np.hstack([end for rows in flat for end in (rows[:, :64], rows[:, -64:])])))


def _close(files: dict[str, int]) -> None:
    while files:
        os.close(files.popitem()[1])
