"""Turn another tool's file of objects into a change to a project."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from milstudio.errors import InputError, PhotoError
from milstudio.features import Spot
from milstudio.files import comparable, counted, folder_names, printable
from milstudio.parallel import parallel_map
from milstudio.project import edits
from milstudio.project.foreign.detectors import ANY_ANIMAL
from milstudio.project.foreign.listed import BLANK, ListedObject, ListedPhoto
from milstudio.project.foreign.structured import read_structured
from milstudio.project.labels.found import MOST_PROBLEMS
from milstudio.project.labels.path_matching import Finder
from milstudio.project.objects.edits import with_objects
from milstudio.project.objects.records import MOST_CORNERS, WHOLE_PHOTO, Object, Source, pack_outline
from milstudio.project.objects.table_file import read_object_table
from milstudio.project.records import Doubt, Origin, Photo
from milstudio.project.state import Change, State

_OVERHANG = 0.05  # the fraction of the photo by which a box's middle may lie outside it
_SAME_SHAPE = 0.02  # how far the aspect ratio that a file states may differ from the photo's


@dataclass(frozen=True)
class ObjectFile:
    """The objects that a file lists, matched to a project's photos but not yet imported.

    Each photo in it has all its objects. Their `class_id` is an index into `names`.
    """

    names: tuple[str, ...]
    objects: Mapping[int, tuple[Object, ...]]  # by photo
    problems: tuple[str, ...]  # photos that were left out
    #: The photos that nobody has checked, each with the classes that the file gives it and a machine's doubt.
    unchecked: Mapping[int, tuple[list[str], Doubt | None]] = field(default_factory=dict)

    def summary(self) -> str:
        counts = Counter(self.names[one.class_id] for held in self.objects.values() for one in held)
        listed = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(MOST_PROBLEMS))
        guessed = (
            f"; {len(self.unchecked):,} of the photos are unconfirmed, and a machine's finds teach nothing"
            * bool(self.unchecked)
        )
        return (
            f"{counted(counts.total(), 'object')} in {counted(len(self.objects), 'photo')}: {listed}{guessed}"
        )


def read_objects(
    path: Path,
    state: State,
    root: Path,
    size_of: Callable[[Photo], tuple[int, int]],
    encoding: str | None = None,
) -> ObjectFile:
    """Read objects from another tool's file, and match them to the project's photos under `root`.

    `path` is a table, a COCO, MegaDetector or SpeciesNet file, or a folder of VOC or YOLO files. `size_of`
    gives an upright photo's width and height. A photo is taken whole or not at all, since a missing object
    would be learned as background.
    """
    photos = {photo.path: photo for photo in state.own_photos()}
    finder, flat = Finder(photos, root), {name: key for key, name in flat_names(photos.values()).items()}

    @functools.cache
    def find(given: str) -> list[Photo]:
        exported = [state.photos[flat[given]]] if given in flat and structured else []
        return [photos[found] for found in finder.find(given).photos] or exported

    structured = read_structured(path, encoding)
    listed = (
        structured.photos
        if structured
        else read_object_table(path, encoding, lambda given: bool(find(given)))
    )
    matched, problems = _match(listed, find, finder)

    def measure(photo: Photo) -> tuple[int, int] | PhotoError:
        try:
            return size_of(photo) if any(entry.in_pixels for entry in matched[photo]) else (1, 1)
        except PhotoError as error:
            return error

    names: dict[str, int] = {}
    objects, unchecked = {}, {}
    for (photo, entries), size in zip(matched.items(), parallel_map(measure, list(matched)), strict=True):
        lack = size.reason if isinstance(size, PhotoError) else next((e.lack for e in entries if e.lack), "")
        if lack or isinstance(size, PhotoError):
            problems.append(f"{printable(photo.path)} is left out: {lack}")
            continue
        placed = (
            _placed(one, names.setdefault(one.name, len(names)), _scale(entry, size))
            for entry in entries
            for one in entry.objects
        )
        objects[photo.id] = tuple(dict.fromkeys(placed))
        if not entries[0].checked:
            unchecked[photo.id] = entries[0].names, entries[0].doubt
    if not (any(objects.values()) or any(names for names, _ in unchecked.values())):
        raise InputError(
            f"{path.name} lists no object of the photos in {root}" + "".join(f"; {p}" for p in problems[:1])
        )
    more = [f"{len(problems) - MOST_PROBLEMS:,} more are left out"] * (len(problems) > MOST_PROBLEMS)
    return ObjectFile(
        tuple(map(printable, names)), objects, (*map(printable, problems[:MOST_PROBLEMS]), *more), unchecked
    )


def import_objects(state: State, file: ObjectFile) -> Change:
    """Replace the objects of the file's photos with the file's, and switch counting on.

    Those photos then count as checked. The ones in `file.unchecked` do not: they get the objects as guesses,
    and only if they have no checked area or confirmed object yet.
    """
    trial, ids = state.copy(), dict[int, int]()
    for place, name in sorted(enumerate(file.names), key=lambda entry: (comparable(entry[1]), entry[1])):
        known = edits.class_named(trial, name)
        if name == ANY_ANIMAL and file.unchecked and known.id not in state.classes:  # no class to sort by
            trial.apply(Change(classes={known.id: replace(known, off=True)}))
        ids[place] = known.id
    spared = state.corrected() & file.unchecked.keys()
    objects = {
        photo: tuple(replace(one, class_id=ids[one.class_id]) for one in held)
        for photo, held in file.objects.items()
        if photo in state.photos and photo not in spared
    }
    guesses = {
        photo: said
        for photo, said in file.unchecked.items()
        if photo in objects and photo not in state.labels
    }
    names = {
        p: in_own_words(state, names)[: None if state.settings.multi_label else 1]
        for p, (names, _) in guesses.items()
        if names
    }
    doubts = {photo: doubt for photo, (_, doubt) in guesses.items() if doubt}
    trial.apply(labelled := edits.label_by_name(trial, names, Origin.TABLE, "", doubts))
    checked = dict.fromkeys(objects.keys() - file.unchecked.keys(), (WHOLE_PHOTO,))
    change = with_objects(trial, "import objects", objects, checked, Origin.TABLE)
    return replace(
        change,
        labels={**labelled.labels, **change.labels},
        classes={key: known for key, known in trial.classes.items() if key not in state.classes},
        settings=replace(change.settings or state.settings, counting=True),
    )


def in_own_words(state: State, names: Iterable[str]) -> list[str]:
    """Return a file's class names without repeats, and with "empty" as the project's own blank class."""
    blank = state.classes.get(state.blank() or 0)
    return [blank.name if blank and name == BLANK else name for name in dict.fromkeys(names)]


def flat_names(photos: Iterable[Photo]) -> dict[int, str]:
    """Return, by photo, a unique name without folders or suffix for its files in a YOLO dataset.

    The names are flat because a trainer could take a subfolder for one of its own.
    """
    short = {photo.id: printable(photo.path.rpartition(".")[0]) for photo in photos}
    uses = Counter(map(comparable, short.values()))
    names = {key: name if uses[comparable(name)] == 1 else f"{name}-{key}" for key, name in short.items()}
    safe = folder_names(names.values())
    return {key: safe[name] for key, name in names.items()}


def _match(
    listed: Iterable[ListedPhoto], find: Callable[[str], list[Photo]], finder: Finder
) -> tuple[dict[Photo, list[ListedPhoto]], list[str]]:
    """Return the file's entries for each photo, and a message for each that is left out.

    Where several paths end like one photo's, such as train/1.jpg and test/1.jpg, the one whose folders are
    most like the project's wins.
    """
    claims: dict[Photo, dict[str, list[ListedPhoto]]] = {}
    problems = []
    for entry in listed:
        if len(found := find(entry.path)) == 1:
            claims.setdefault(found[0], {}).setdefault(finder.find(entry.path).above, []).append(entry)
        else:
            problems.append(
                f"{entry.path} is left out: {'several photos have' if found else 'no photo has'} that name"
            )
    matched = {}
    for photo, rivals in claims.items():
        likeness = {above: finder.likeness(above) if above else np.inf for above in rivals}
        if len(best := [above for above in rivals if likeness[above] == max(likeness.values())]) == 1:
            matched[photo] = rivals[best[0]]
        else:
            problems.append(f"{printable(photo.path)} is left out: the file has that name in several folders")
    return matched, problems


def _scale(entry: ListedPhoto, size: tuple[int, int]) -> tuple[float, float]:
    """Return the width and height that turn an entry's coordinates into fractions of the photo.

    The file's own size counts, since it may have been made for smaller copies of the photos.
    """
    if not entry.in_pixels:
        return 1, 1
    width, height = entry.size or size
    if not abs(width * size[1] / (height * size[0]) - 1) <= _SAME_SHAPE:
        raise InputError(
            f"the objects of {entry.path} are for a picture of {width:g} x {height:g} pixels, "
            f"but upright it has {size[0]} x {size[1]}"
        )
    return width, height


def _placed(one: ListedObject, class_id: int, scale: tuple[float, float]) -> Object:
    edges = np.divide(one.edges, scale * 2)
    spot = Spot.between(*edges)
    cut_off = (spot.width == 0) != (edges[0] == edges[2]) or (spot.height == 0) != (edges[1] == edges[3])
    if cut_off or (np.abs(edges[:2] / 2 + edges[2:] / 2 - 0.5) > 0.5 + _OVERHANG).any():
        extent = "" if scale == (1, 1) else " of {:g} x {:g} pixels".format(*scale)
        raise InputError(f"{one.where}: the object lies outside its photo{extent}")
    rings = [ring / scale for ring in one.rings] if sum(len(r) + 1 for r in one.rings) <= MOST_CORNERS else []
    source = Source.IMPORTED if one.confidence is None else Source.DETECTED
    return Object(
        class_id, spot.x, spot.y, True, spot.width, spot.height, pack_outline(rings), source, one.confidence
    )
