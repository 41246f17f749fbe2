"""Where a project is: inside its folder or, if that is read-only or has no locks, in the data folder."""

import contextlib
import errno
import hashlib
import itertools
import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from milstudio.errors import PhotoError, StorageError
from milstudio.files import PARTIAL_PREFIX, data_folder, is_samples
from milstudio.media import decode_photo, fingerprint_parts
from milstudio.project.database import Database
from milstudio.project.listing import File, scan
from milstudio.project.records import Photo
from milstudio.project.state import State

DATABASE = "project.sqlite"
INSIDE = ".milstudio"  # the project's folder within the folder of photos
_MOST_COMPARED = 8  # photos that are decoded to tell one card from another


def outside_project(photos: Path) -> Path | None:
    """Return the folder of the project that the app's data folder holds for these photos, or None.

    Many memory cards may have been at the same path, so it picks the project that shares a photo with them.
    """
    if is_samples(photos):
        return data_folder() / "projects" / "samples"
    folders = list(itertools.takewhile(Path.is_dir, _outside_folders(photos)))
    files = scan(photos).files if folders else ()
    states = {folder: _state_in(folder) for folder in folders}
    for known_of in (State.own_photos, _ever_here):
        for folder, state in states.items():
            if state and _share_a_photo(photos, known_of(state), files):
                return folder
    # If no other fits, the window offers to restore one that cannot be read.
    return next((f for f, state in states.items() if not (state and _ever_here(state) and files)), None)


def is_same_card(root: Path, state: State, files: Sequence[File]) -> bool:
    """Return whether the `files` under `root` include a photo of the project, or it has no photos yet.

    A project that is not stored with its photos needs this check, since it stays when their card goes.
    """
    known = _ever_here(state)
    return not known or _share_a_photo(root, known, files)


def project_folder(photos: Path) -> Path:
    """Return the folder in which the project of these photos is, or is to be created.

    It tests whether it can write beside the photos, so the command line's commands must not call it.
    """
    photos = photos.resolve()
    if found := outside_project(photos):
        return found
    if _can_write(photos / INSIDE):
        return photos / INSIDE
    return next(folder for folder in _outside_folders(photos) if not folder.is_dir())


def _state_in(folder: Path) -> State | None:
    with contextlib.suppress(StorageError), contextlib.closing(Database(folder / DATABASE)) as database:
        return database.load()
    return None


def _ever_here(state: State) -> list[Photo]:
    return [photo for photo in state.photos.values() if not photo.borrowed]


def _outside_folders(photos: Path) -> Iterator[Path]:
    """Yield, without end, the places in the data folder for projects of this path: one for each card."""
    name = hashlib.sha256(os.fsencode(photos.resolve())).hexdigest()[:16]
    for card in itertools.count(1):
        yield data_folder() / "projects" / (name if card == 1 else f"{name}-{card}")


def _share_a_photo(root: Path, known: Sequence[Photo], files: Sequence[File]) -> bool:
    """Return whether one of the `files` is a `known` photo, by its size and time or by its pixels.

    Cameras number their files alike, so a name alone says nothing.
    """
    signs = {s for p in known for s in ((p.size, p.modified), (p.size, p.path), p.size, p.path)}
    if any((file.size, file.modified) in signs for file in files):
        return True
    prints = {part for photo in known for part in fingerprint_parts(photo.fingerprint)}
    likely = sorted(
        files, key=lambda f: ((f.size, f.path) not in signs, f.size not in signs, f.path not in signs)
    )
    for file in likely[:_MOST_COMPARED] if prints else ():  # copied anew, or their metadata was edited
        with contextlib.suppress(PhotoError):
            if prints.intersection(fingerprint_parts(decode_photo(root / file.path).fingerprint)):
                return True
    return False


def _can_write(inside: Path) -> bool:
    """Return whether a project can be kept in the folder `inside`, by trying to write and lock there.

    Permissions promise too much on Windows, on network drives and on locked cards.
    """
    if inside.is_symlink():
        return True  # so that opening the project refuses the link
    if not os.access(inside if inside.is_dir() else inside.parent, os.W_OK):
        return False
    trial, database = inside / f"{PARTIAL_PREFIX}trial-{os.getpid()}", inside / DATABASE
    try:
        inside.mkdir(exist_ok=True)
        trial.unlink(missing_ok=True)
        trial.open("xb").close()
        locks = _has_locks(trial)
        trial.unlink(missing_ok=True)
        if database.is_file():
            database.open("r+b").close()
    except OSError as error:  # a project on a full drive stays there, and is saved once there is room
        return database.exists() and error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS)
    return locks


def _has_locks(trial: Path) -> bool:
    """Return whether the file `trial` can be locked, which some network drives and phones do not allow.

    It tries both SQLite's lock and the window's, since they use different system calls.
    """
    try:
        with contextlib.closing(sqlite3.connect(trial, timeout=0)) as database:
            database.execute("PRAGMA user_version")
        with FileLock(trial, timeout=0):
            return True
    except (OSError, NotImplementedError, sqlite3.Error):
        return False
