"""The record, in an export's folder, of the files that exports of one kind have written there."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from milstudio.errors import StorageError
from milstudio.export.paths import inside
from milstudio.files import write_atomically
from milstudio.project import Photo, State
from milstudio.work import checkpoint


class Entry(NamedTuple):
    """The record of one exported file."""

    name: str  # relative, with forward slashes
    size: int
    modified: int  # nanoseconds
    digest: str
    photo: str  # the path of the photo that it was made from; empty for a file about all photos
    pixels: str  # that photo's key, from `pixels_of`
    batch: str  # the same for the files of one export


def pixels_of(photo: Photo) -> str:
    """Return a key for a photo's content: its fingerprint or, if it has none, its path, size and time."""
    return photo.fingerprint or f"{photo.path}/{photo.size}/{photo.modified}"


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


class Ledger:
    """The list of files that exports of one kind have written into a folder, kept there in a hidden file.

    `intact` has, by name, the files that are still as they were written. `edited` has those that have changed
    since, and so have become the user's.
    """

    def __init__(self, target: Path, kind: str) -> None:
        self._target, self._file = target, target / f".milstudio-{kind}.json"
        found = [(entry, self._is_intact(entry)) for entry in self._read()]
        self.intact = {entry.name: entry for entry, intact in found if intact}
        self.edited = {e.name: e for e, intact in found if intact is False and e.name not in self.intact}

    def of_collection(self, state: State) -> tuple[dict[str, Entry], dict[str, Entry]]:
        """Return the intact files made from this project's photos, and those of photos that it has lost.

        The other files come from other folders or cards, which may be collected in the same place.
        """
        photos = state.own_photos()
        here = {pixels_of(p) for p in photos} | {f"{p.path}/{p.size}/{p.modified}" for p in photos}
        paths, votes = {photo.path for photo in photos}, Counter[str]()
        for entry in self.intact.values():
            votes[entry.batch] += 1 if entry.pixels in here else -1
        own = {n: e for n, e in self.intact.items() if e.pixels in here or votes[e.batch] >= 0}
        lost = {n: e for n, e in own.items() if e.pixels not in here and e.photo not in paths}
        return {name: entry for name, entry in own.items() if name not in lost}, lost

    def write(self, entries: Iterable[Entry]) -> None:
        """Replace the record on disk by these entries."""
        write_atomically(self._file, json.dumps({"version": 1, "files": list(entries)}).encode())

    def _read(self) -> list[Entry]:
        if not self._file.exists():
            return []
        try:
            entries = [Entry(*saved) for saved in json.loads(self._file.read_bytes())["files"]]
            if any(list(map(type, entry)) != [str, int, int, str, str, str, str] for entry in entries):
                raise ValueError("an entry is not valid")
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise StorageError(
                f"the record of the earlier export, {self._file}, cannot be read; choose a new folder"
            ) from error
        return entries

    def _is_intact(self, entry: Entry) -> bool | None:
        """Return whether a file is still as it was written, or None if it has gone."""
        checkpoint()
        try:
            path = inside(self._target, PurePosixPath(entry.name))
            if path.is_symlink() or not path.is_file():
                return None
            status = path.stat()
            return status.st_size == entry.size and (
                status.st_mtime_ns == entry.modified or digest_of(path) == entry.digest
            )
        except (OSError, ValueError, StorageError):
            return None
