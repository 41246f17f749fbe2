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
    lack: str  # a message about the photos that the open folder lacks, or empty


@dataclass(frozen=True)
class _Class:
    """A class as the file lists it. Each photo is one of the folder's, or the JPEG of an added picture."""

    of: PhotoClass
    photos: Mapping[int, Photo | bytes]  # those that were found, by their place in the file's list
    training: int  # how many places, from the start, are for training
    listed: int  # how many places there are


def save_lecture(path: Path, cast: Cast, steps: Sequence[Step], reached: int, method: str) -> None:
    """Write a lecture's classes, photos and steps to a file, noting that `reached` steps have been taken.

    The file holds the pictures that were added or came from a model, and only names the folder's own.
    """
    check_target(path, overwrite=True)
    pictures: dict[str, bytes] = {}

    def entry(photo: Photo) -> dict[str, str | None]:
        guest = cast.guests.get(photo.id)
        if not (guest or photo.borrowed):
            return {"path": printable(photo.path), "digest": photo.digest}
        name = f"pictures/{len(pictures)}.jpg"
        pictures[name] = (guest and guest.jpeg) or encode_jpeg(cast.store.picture(photo, KEPT_SIDE))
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

    The pictures in the file are analysed with the folder's features, which may raise `WeightsError`. Photos
    that the folder lacks are left out, and so is a class that is then without training photos.
    """
    with open_archive(path, _KIND) as archive:
        manifest = archive.manifest(_KIND, _VERSION)
        classes, missing = _read_classes(archive, manifest, dataset)
        script = [_read_step(step, classes) for step in manifest["steps"]]
        method, features, reached = manifest["method"], str(manifest["features"]), int(manifest["reached"])
        if method not in ("", *METHODS) or not 0 <= reached <= len(script):
            raise ValueError("its method or its place is unknown")
        lack = missing and (
            f"This lecture was made in the folder “{manifest['folder']}”. The open folder lacks "
            f"{counted(len(missing), 'photo')} of it, such as {missing[0]}, or has yet to index them."
        )
    if not (usable := [one for one in classes if any(place < one.training for place in one.photos)]):
        raise StorageError(lack or f"{path} holds no class")
    cast, additions, ids = _cast_of(usable, dataset, store)
    steps = []
    for position, (title, taught) in enumerate(script, 1):
        found = {
            key: tuple(ids[key][p] for p in taught[key] if p in ids[key]) for key in ids if key in taught
        }
        # A class that is taught with no photo is known by its name, which one with missing photos is not.
        steps.append(
            Step(title, {key: own for key, own in found.items() if own or not taught[key]}, position)
        )
    return SavedLecture(printable(path.stem), cast, additions, steps, reached, method, features, lack or "")


def _places(role: Role, step: Step) -> list[int] | None:
    """Return the indices of a step's taught photos in `role.photos`, or None if the class is not taught."""
    ids = [photo.id for photo in role.photos]
    return [ids.index(key) for key in step.taught[role.of.id]] if role.of.id in step.taught else None


def _read_classes(
    archive: Archive, manifest: Mapping[str, Any], dataset: Dataset
) -> tuple[list[_Class], list[str]]:
    """Return the file's classes, and the paths of the photos that the folder lacks.

    Each photo is found by its digest. Among copies, the one with the same path wins.
    """
    unused: dict[str, list[Photo]] = {}
    for photo in dataset.state.own_photos():
        if photo.digest and photo.id in dataset.frames:
            unused.setdefault(photo.digest, []).append(photo)
    missing: list[str] = []

    def find(entry: Mapping[str, str]) -> Photo | bytes | None:
        if "picture" in entry:
            decode_jpeg(jpeg := archive.read(entry["picture"]), 8)  # so that a damaged one is named here
            return jpeg
        if not (copies := unused.get(entry["digest"])):
            missing.append(entry["path"])
            return None
        copies.sort(key=lambda photo: photo.path == entry["path"])
        return copies.pop()

    classes = []
    for key, listed in enumerate(manifest["classes"], 1):
        try:
            of = PhotoClass(key, key="", **{field: listed[field] for field in _CLASS_FIELDS})
        except InputError as error:
            raise ValueError(error) from error
        entries = [entry for side in _SIDES for entry in listed[side]]
        photos = {place: found for place, entry in enumerate(entries) if (found := find(entry))}
        classes.append(_Class(of, photos, len(listed["training"]), len(entries)))
    if len({comparable(one.of.name) for one in classes if one.training}) < len(classes):
        raise ValueError("a class is empty or listed twice")
    return classes, missing


def _read_step(step: Mapping[str, Any], classes: Sequence[_Class]) -> tuple[str, dict[int, list[int]]]:
    """Return a step's title and, for each class that is taught, the checked places of its taught photos."""
    taught = {
        one.of.id: sorted({range(one.listed).index(place) for place in places})
        for one, places in zip(classes, step["taught"], strict=True)
        if places is not None
    }
    return printable(step["title"]), taught


def _cast_of(
    classes: Sequence[_Class], dataset: Dataset, store: PhotoStore
) -> tuple[Cast, list[Addition], dict[int, dict[int, int]]]:
    """Make the cast with the file's own split of each class, whatever the project's labels are now.

    Also return its additions and, by class id, the id of the photo at each place of the file's list.
    """
    own = [photo.id for one in classes for photo in one.photos.values() if isinstance(photo, Photo)]
    state = replace(
        Cast.state_of(dataset),
        classes={one.of.id: one.of for one in classes},
        labels={},
        next_class=classes[-1].of.id + 1,
    )
    cast, additions, roles, ids = Cast(state, Frames.of(dataset.frames.only(own)), store, 0), [], [], {}
    for one in classes:
        jpegs, first = [p for p in one.photos.values() if isinstance(p, bytes)], cast.state.next_photo
        for start in range(0, len(jpegs), MOST_GUESTS):
            additions.append(Addition(one.of.name, jpegs[start : start + MOST_GUESTS]))
            cast = cast.with_addition(additions[-1])
        added = (cast.state.photos[key] for key in range(first, cast.state.next_photo))
        photos = {place: p if isinstance(p, Photo) else next(added) for place, p in one.photos.items()}
        ordered, training = tuple(photos.values()), sum(place < one.training for place in photos)
        roles.append(Role(one.of, ordered[:training], ordered[training:]))
        ids[one.of.id] = {place: photo.id for place, photo in photos.items()}
    return replace(cast, roles=tuple(roles)), additions, ids
