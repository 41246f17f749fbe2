"""Save a lecture to one file, and open it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from milstudio.demo.cast import Cast
from milstudio.demo.guests import MOST_GUESTS, Addition
from milstudio.demo.scenarios import Role, Step
from milstudio.errors import InputError, StorageError
from milstudio.export import check_target
from milstudio.files import Archive, comparable, counted, open_archive, printable, write_archive
from milstudio.learners import METHODS
from milstudio.media import KEPT_SIDE, decode_jpeg, encode_jpeg
from milstudio.models import Dataset
from milstudio.project import Photo, PhotoClass
from milstudio.store import Frames, PhotoStore

_KIND, _VERSION = "MIL Studio lecture", 1
_CLASS_FIELDS = ("name", "colour", "description", "background")
_SIDES = ("training", "held_out")


@dataclass(frozen=True, eq=False)
class SavedLecture:
    """A lecture that was opened from a file, ready to be replayed."""

    name: str
    cast: Cast
    additions: Sequence[Addition]  # the pictures that the file holds itself
    steps: Sequence[Step]
    reached: int  # how many of the steps had been taken
    method: str  # the name of the method on show, or empty for all methods
    features: str  # the feature set that it was made with


@dataclass(frozen=True)
class _Class:
    """A class as the file lists it. Each photo is one of the folder's, or the JPEG of an added picture."""

    of: PhotoClass
    photos: Sequence[Photo | bytes]  # the training photos, then the held-out ones
    training: int  # how many of the photos are for training


def save_lecture(path: Path, cast: Cast, steps: Sequence[Step], reached: int, method: str) -> None:
    """Write a lecture's classes, photos and steps to a file, noting that `reached` steps have been taken.

    The file holds the added pictures themselves, but only the paths and digests of the project's photos.
    """
    check_target(path, overwrite=True)
    pictures: dict[str, bytes] = {}

    def entry(photo: Photo) -> dict[str, str | None]:
        if photo.id not in cast.guests:
            return {"path": printable(photo.path), "digest": photo.digest}
        name = f"pictures/{len(pictures)}.jpg"
        pictures[name] = cast.guests[photo.id].jpeg or encode_jpeg(cast.store.picture(photo, KEPT_SIDE))
        return {"picture": name}

    manifest = {
        "format": _KIND,
        "version": _VERSION,
        "folder": printable(cast.store.root.name),
        "features": cast.state.settings.features.feature_set.name,
        "method": method,
        "classes": [
            {field: getattr(role.of, field) for field in _CLASS_FIELDS}
            | {side: [entry(photo) for photo in getattr(role, side)] for side in _SIDES}
            for role in cast.roles
        ],
        "steps": [
            {"title": step.title, "taught": [_places(role, step) for role in cast.roles]} for step in steps
        ],
        "reached": reached,
    }
    write_archive(path, manifest, pictures)


def open_lecture(path: Path, dataset: Dataset, store: PhotoStore) -> SavedLecture:
    """Read a lecture, and find its photos in the open folder by their content. Call it from a job.

    The pictures in the file are analysed with the folder's features, which may raise `WeightsError`. If the
    folder lacks any of the lecture's photos, this raises `StorageError`.
    """
    with open_archive(path, _KIND) as archive:
        manifest = archive.manifest(_KIND, _VERSION)
        classes = _read_classes(archive, manifest, dataset)
        script = [_read_step(step, classes) for step in manifest["steps"]]
        method, features, reached = manifest["method"], str(manifest["features"]), int(manifest["reached"])
        if method not in ("", *METHODS) or not 0 <= reached <= len(script):
            raise ValueError("its method or its place is unknown")
    cast, additions = _cast_of(classes, dataset, store)
    steps = [
        Step(
            title,
            {
                role.of.id: _photos_at(role, own)
                for role, own in zip(cast.roles, taught, strict=True)
                if own is not None
            },
            position,
        )
        for position, (title, taught) in enumerate(script, 1)
    ]
    return SavedLecture(printable(path.stem), cast, additions, steps, reached, method, features)


def _places(role: Role, step: Step) -> list[int] | None:
    """Return the indices of a step's taught photos in `role.photos`, or None if the class is not taught."""
    ids = [photo.id for photo in role.photos]
    return [ids.index(key) for key in step.taught[role.of.id]] if role.of.id in step.taught else None


def _photos_at(role: Role, places: Sequence[int]) -> tuple[int, ...]:
    return tuple(role.photos[place].id for place in places)


def _read_classes(archive: Archive, manifest: Mapping[str, Any], dataset: Dataset) -> list[_Class]:
    """Read the file's classes, and find each photo by its digest. Among copies, the same path wins."""
    unused: dict[str, list[Photo]] = {}  # by digest, since a folder may hold copies
    for photo in dataset.state.own_photos():
        if photo.digest and photo.id in dataset.frames:
            unused.setdefault(photo.digest, []).append(photo)
    missing: list[str] = []

    def find(entry: Mapping[str, str]) -> Photo | bytes:
        if "picture" in entry:
            decode_jpeg(jpeg := archive.read(entry["picture"]), 8)  # so that a damaged one is named here
            return jpeg
        if not (copies := unused.get(entry["digest"])):
            missing.append(entry["path"])
            return b""
        copies.sort(key=lambda photo: photo.path == entry["path"])
        return copies.pop()

    classes = []
    for key, listed in enumerate(manifest["classes"], 1):
        try:
            of = PhotoClass(key, key="", **{field: listed[field] for field in _CLASS_FIELDS})
        except InputError as error:
            raise ValueError(error) from error
        photos = [find(entry) for side in _SIDES for entry in listed[side]]
        classes.append(_Class(of, photos, len(listed["training"])))
    if len({comparable(one.of.name) for one in classes if one.training}) < len(classes):
        raise ValueError("a class is empty or listed twice")
    if missing:
        raise StorageError(
            f"This lecture was made in the folder “{manifest['folder']}”. The open folder lacks "
            f"{counted(len(missing), 'photo')} of it, such as {missing[0]}, or has not indexed them yet."
        )
    return classes


def _read_step(step: Mapping[str, Any], classes: Sequence[_Class]) -> tuple[str, list[list[int] | None]]:
    """Return a step's title and, for each class, the checked indices of its taught photos or None."""
    taught = [
        None if places is None else sorted({range(len(one.photos)).index(place) for place in places})
        for one, places in zip(classes, step["taught"], strict=True)
    ]
    return printable(step["title"]), taught


def _cast_of(classes: Sequence[_Class], dataset: Dataset, store: PhotoStore) -> tuple[Cast, list[Addition]]:
    """Make the cast with the file's own split of each class, whatever the project's labels are now."""
    own = [photo.id for one in classes for photo in one.photos if isinstance(photo, Photo)]
    state = replace(
        Cast.state_of(dataset),
        classes={one.of.id: one.of for one in classes},
        labels={},
        next_class=len(classes) + 1,
    )
    cast, additions, roles = Cast(state, Frames.of(dataset.frames.only(own)), store, 0), [], []
    for one in classes:
        jpegs, first = [photo for photo in one.photos if isinstance(photo, bytes)], cast.state.next_photo
        for start in range(0, len(jpegs), MOST_GUESTS):
            additions.append(Addition(one.of.name, jpegs[start : start + MOST_GUESTS]))
            cast = cast.with_addition(additions[-1])
        added = (cast.state.photos[key] for key in range(first, cast.state.next_photo))
        photos = tuple(photo if isinstance(photo, Photo) else next(added) for photo in one.photos)
        roles.append(Role(one.of, photos[: one.training], photos[one.training :]))
    return replace(cast, roles=tuple(roles)), additions
