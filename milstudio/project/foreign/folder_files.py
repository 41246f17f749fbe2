"""Read a folder with a file for each photo: Pascal VOC, YOLO, XMP sidecars, or copies in class folders."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from milstudio.errors import InputError, system_reason
from milstudio.files import read_text
from milstudio.media import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES
from milstudio.project.foreign.listed import Listed, ListedObject, ListedPhoto
from milstudio.project.records import UNSURE_BELOW, Doubt
from milstudio.work import checkpoint

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names")
_NOT_LABELS = {*_NAME_LISTS, "train.txt", "val.txt", "valid.txt", "test.txt"}
#: Folders that divide a dataset, and are no part of a photo's own path.
_SIDES = {"labels", "annotations", "obj_train_data", "train", "val", "valid", "test", "unsure"}
_MOST_BYTES = 16 << 20  # of one file
_MOST_FILES = 1_000_000
_MEDIA = PHOTO_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
_SUBJECT = "{http://purl.org/dc/elements/1.1/}subject"
_NO_OBJECTS = "its file gives classes, and no objects"


def read_folder(folder: Path, encoding: str | None) -> Listed:
    """Read a folder as VOC, YOLO or XMP files, whichever it has most of, else as class folders."""
    files = _files(folder)
    texts = [p for p in files[".txt"] if p.name not in _NOT_LABELS and not p.name.startswith("README")]
    most = max(len(files[".xml"]), len(texts), len(files[".xmp"]), 1)  # a stray note must not decide
    if len(files[".xml"]) == most:
        return Listed("Pascal VOC files", [_voc(path, folder) for path in files[".xml"]])
    if len(texts) == most:
        names = _class_names(folder, encoding)
        return Listed("YOLO files", [_yolo(path, folder, names) for path in texts])
    if files[".xmp"]:
        return Listed("the keywords of XMP sidecars", [_sidecar(path, folder) for path in files[".xmp"]])
    if copies := [
        path for suffix in files.keys() & _MEDIA for path in files[suffix] if path.parent != folder
    ]:
        return Listed("class folders", [_copy(path, folder) for path in sorted(copies)])
    raise InputError(f"there are no VOC (.xml) or YOLO (.txt) files, sidecars or class folders in {folder}")


def _files(folder: Path) -> dict[str, list[Path]]:
    """Return the files under a folder that are not hidden, by suffix in lower case."""
    found = defaultdict(list)
    for count, path in enumerate(folder.rglob("*")):
        checkpoint()
        if count == _MOST_FILES:
            raise InputError(f"{folder} holds more than the limit of {_MOST_FILES:,} files")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            found[path.suffix.lower()].append(path)
    return defaultdict(list, {suffix: sorted(paths) for suffix, paths in found.items()})


def _sidecar(path: Path, folder: Path) -> ListedPhoto:
    try:
        keywords = ElementTree.fromstring(_contents(path).strip(b"\0")).iterfind(f".//{_SUBJECT}//{{*}}li")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path.name} is not a valid sidecar: {error}") from error
    names = [word.text for word in keywords if word.text]
    return ListedPhoto(path.relative_to(folder).with_suffix("").as_posix(), lack=_NO_OBJECTS, names=names)


def _copy(path: Path, folder: Path) -> ListedPhoto:
    """List a file in a class folder as a photo of that class, or of none if it is marked as unsure.

    A mask that we exported is named like its photo plus ".png", and says inside whether it is unsure.
    """
    name, *below = path.relative_to(folder).parts
    is_mask = path.suffix == ".png" and path.with_suffix("").suffix.lower() in _MEDIA
    unsure = name == "_unsure" or (is_mask and b"unsure\0yes" in _contents(path)[:1024])
    return ListedPhoto(
        "/".join(below).removesuffix(".png" * is_mask), lack=_NO_OBJECTS, names=[name] * (not unsure)
    )


def _photo_name(path: Path, folder: Path) -> str:
    """Return an annotation file's path without its suffix, and without folders such as `train`."""
    *above, name = path.relative_to(folder).with_suffix("").parts
    return "/".join([*(part for part in above if part.lower() not in _SIDES), name])


def _contents(path: Path) -> bytes:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is larger than the limit of {_MOST_BYTES >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {system_reason(error)}") from error


def _voc(path: Path, folder: Path) -> ListedPhoto:
    """Read one Pascal VOC file.

    The file's own name identifies the photo, since the name inside often dates from before a renaming.
    """
    data = _contents(path)
    try:
        root = ElementTree.fromstring(data)
        if root.tag != "annotation":
            raise ValueError("it has no <annotation>")
        width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
        boxes = [
            (
                one.findtext("name", ""),
                [float(one.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")],
            )
            for one in root.iterfind("object[bndbox]")
        ]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path.name} is not a valid VOC file: {error}") from error
    objects = [ListedObject(name, edges, path.name) for name, edges in boxes]
    names = [one.findtext("name", "") for one in root.iterfind("object")]
    size, lack = (
        (width, height) if width > 0 and height > 0 else None,
        "an object has no box" * (len(names) > len(objects)),
    )
    return ListedPhoto(_photo_name(path, folder), objects, size=size, lack=lack, names=names)


def _yolo(path: Path, folder: Path, names: Mapping[int, str]) -> ListedPhoto:
    """Read one YOLO file. A line is a class's number, then a box's middle and size or an outline."""
    unsure = "unsure" in path.parts[-3:-1]  # as our own export sets them aside
    photo = ListedPhoto(_photo_name(path, folder), in_pixels=False, checked=not unsure)
    for number, line in enumerate(_contents(path).decode("utf-8-sig", "replace").splitlines(), 1):
        if not line.strip():
            continue
        where = f"{path.name}, line {number}"
        try:
            key, *values = map(float, line.split())
            boxed = len(values) in (4, 5)  # a fifth is a confidence
            corners = np.reshape(values[:4] if boxed else values, (-1, 2))
            if not (boxed or len(corners) > 2):
                raise ValueError
        except ValueError:
            raise InputError(f"{where}: expected a class's number, and then a box or an outline") from None
        if key not in names:
            raise InputError(f"{where}: the list of classes has no number {key:g}")
        if boxed:
            corners = corners[0] + np.outer((-0.5, 0.5), corners[1])
        edges = corners.ravel().tolist() if boxed else [*corners.min(axis=0), *corners.max(axis=0)]
        score = min(max(values[4], 0), 1) if len(values) == 5 else 0.0 if unsure else None
        photo.objects.append(ListedObject(names[int(key)], edges, where, [] if boxed else [corners], score))
    photo.names = [one.name for one in photo.objects]
    if scores := [one.confidence for one in photo.objects if one.confidence is not None]:
        photo.doubt, photo.checked = Doubt(max(scores), max(scores) < UNSURE_BELOW), False
    return photo


def _class_names(folder: Path, encoding: str | None) -> dict[int, str]:
    import yaml

    for place in (folder, *folder.absolute().parents[:2], folder / "labels"):
        for path in (place / name for name in _NAME_LISTS if (place / name).is_file()):
            return dict(enumerate(map(str.strip, read_text(path, encoding).splitlines())))
        for path in sorted(place.glob("data*.y*ml")):
            try:  # with this loader every value stays text, also a class called "no"
                names = yaml.load(_contents(path), yaml.BaseLoader)["names"]
                listed = names.items() if isinstance(names, dict) else enumerate(names)
                return {int(key): name for key, name in listed if isinstance(name, str) and name is not names}
            except (yaml.YAMLError, KeyError, TypeError, ValueError, RecursionError) as error:
                raise InputError(f"{path} does not name the classes: {error}") from error
    raise InputError(f"{folder} needs a data.yaml or a classes.txt that names the classes")
