"""The container of model and bag files: a zip of JSON and plain arrays. Nothing in it is run."""

import contextlib
import io
import itertools
import json
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from milstudio.arrays import Array
from milstudio.errors import StorageError, system_reason
from milstudio.files.atomic import atomic_file
from milstudio.work import tracked

MOST_UNPACKED = 2 << 30
_MANIFEST = "manifest.json"
_MOST_MANIFEST = 16 << 20  # parsed, it takes up to 25 times as much
_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    ValueError,
    KeyError,
    TypeError,
    IndexError,
    AttributeError,
    NotImplementedError,
    RuntimeError,
    OverflowError,
    SyntaxError,
    tokenize.TokenError,
)


def write_archive(path: Path, manifest: Mapping[str, Any], members: Mapping[str, bytes | Array]) -> None:
    """Write a zip of a JSON manifest and of bytes or arrays, atomically. Equal content gives equal bytes."""
    with atomic_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1), zipfile.ZIP_DEFLATED)
        for name, content in tracked(members.items()):
            archive.writestr(zipfile.ZipInfo(name), content if isinstance(content, bytes) else _npy(content))


class Archive:
    """A zip that is open for reading, with limits on what it may unpack to. Get one from `open_archive`."""

    def __init__(self, path: Path, opened: zipfile.ZipFile) -> None:
        self._path, self._zip = path, opened
        self.count_inner(())

    def __contains__(self, name: str) -> bool:
        return name in self._zip.NameToInfo

    def size_of(self, name: str) -> int:
        """Return the total unpacked bytes of the members with this name, in any folder."""
        return sum(self._zip.getinfo(member).file_size for member in self.named(name))

    def named(self, name: str) -> list[str]:
        """Return the full names of the members with this name, in any folder."""
        return [member for member in self._zip.NameToInfo if member.rpartition("/")[2] == name]

    def count_inner(self, sizes: Iterable[int]) -> None:
        """Raise `StorageError` if the members and the further `sizes` together pass the size limit.

        `sizes` are the bytes that members, compressed in their own way, unpack to in turn.
        """
        stated = sum(member.file_size for member in self._zip.infolist())
        if any(total > MOST_UNPACKED for total in itertools.accumulate(sizes, initial=stated)):
            raise StorageError(f"{self._path} unpacks to more than the limit of {MOST_UNPACKED >> 30} GB")

    def manifest(self, kind: str, version: int) -> Any:
        """Return the parsed manifest. Raise `StorageError` if it is of another `kind` or later `version`."""
        if _MANIFEST not in self:
            raise StorageError(f"{self._path} is not a {kind}")
        manifest = json.loads(self.read(_MANIFEST, _MOST_MANIFEST))
        if manifest["format"] != kind:
            raise StorageError(
                f"{self._path} is not a {kind} but says it is a {str(manifest['format'])[:40]}"
            )
        if manifest["version"] > version:
            raise StorageError(
                f"{self._path} was saved by a newer MIL Studio (format {manifest['version']}); please update"
            )
        return manifest

    def array(self, name: str) -> Array:
        """Read a `.npy` member, checking its stated shape before any memory is taken for it."""
        with self._open(name, MOST_UNPACKED) as data:
            head = io.BytesIO(data.read(1 << 16))  # no further, whatever length the header claims
            old = np.lib.format.read_magic(head) == (1, 0)
            shape, _, dtype = (
                np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            )(head)
            if dtype.hasobject:
                raise ValueError(f"{name} holds pickled objects, which are not loaded")
            if math.prod(shape) * max(dtype.itemsize, 1) > self._zip.getinfo(name).file_size:
                raise ValueError(f"{name} is cut short")
            data.seek(0)
            return np.lib.format.read_array(data, allow_pickle=False)

    def read(self, name: str, most: int = MOST_UNPACKED) -> bytes:
        """Return a member's bytes. Raise `ValueError` if it unpacks to more than `most`."""
        with self._open(name, most) as file:
            return file.read(self._zip.getinfo(name).file_size)  # no further, whatever it would unpack to

    def _open(self, name: str, most: int) -> IO[bytes]:
        member = self._zip.getinfo(name)
        if member.file_size > most:
            raise ValueError(f"{name} is larger than the limit of {most:,} bytes")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} has an unsupported compression")
        return self._zip.open(member)


@contextlib.contextmanager
def open_archive(path: Path, kind: str) -> Iterator[Archive]:
    """Open an archive for reading. `kind` says in messages what the file should be.

    Any fault in its content becomes a `StorageError`, also one that is raised in the `with` block.
    """
    try:
        with zipfile.ZipFile(path) as opened:
            yield Archive(path, opened)
    except StorageError:
        raise
    except OSError as error:
        raise StorageError(f"cannot read {path}: {system_reason(error)}") from error
    except _FAULTS as error:
        raise StorageError(f"{path} is not a {kind}, or is damaged ({error})") from error


def _npy(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()
