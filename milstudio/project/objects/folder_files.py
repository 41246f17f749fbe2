"""Read objects from a folder of Pascal VOC or YOLO files, one for each photo."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from milstudio.errors import InputError, system_reason
from milstudio.files import read_text
from milstudio.project.objects.listed import ListedObject, ListedPhoto

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names")
_NOT_LABELS = {*_NAME_LISTS, "train.txt", "val.txt", "valid.txt", "test.txt"}
_SIDES = {"labels", "annotations", "obj_train_data", "train", "val", "valid", "test", "unsure"}  # folders
_MOST_BYTES = 16 << 20  # of one file


def read_object_folder(folder: Path, encoding: str | None) -> list[ListedPhoto]:
    if files := _files(folder, ".xml"):
        return [_voc(path, folder) for path in files]
    files = [
        p for p in _files(folder, ".txt") if p.name not in _NOT_LABELS and not p.name.startswith("README")
    ]
    if not files:
        raise InputError(f"there are no VOC (.xml) or YOLO (.txt) files in {folder}")
    names = _class_names(folder, encoding)
    return [_yolo(path, folder, names) for path in files]


def _files(folder: Path, suffix: str) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() == suffix and path.is_file())
    return sorted(
        path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _photo_name(path: Path, folder: Path) -> str:
    """The file's own, without the folders by which trainers split a dataset."""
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
    """The name inside it is often that of a photo before it was renamed, so the file's own name counts."""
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
            for one in root.iterfind("object")
        ]
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path.name} is not a valid VOC file: {error}") from error
    objects = [ListedObject(name, edges, path.name) for name, edges in boxes]
    return ListedPhoto(
        _photo_name(path, folder), objects, size=(width, height) if width > 0 and height > 0 else None
    )


def _yolo(path: Path, folder: Path, names: Mapping[int, str]) -> ListedPhoto:
    """A line is a class's number, and then a box's middle and size or an outline's corners."""
    photo = ListedPhoto(_photo_name(path, folder), in_pixels=False)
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
        photo.objects.append(ListedObject(names[int(key)], edges, where, [] if boxed else [corners]))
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
