"""Read objects from a COCO or a MegaDetector file."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from milstudio.errors import InputError
from milstudio.files import read_text
from milstudio.project.objects.listed import ListedObject, ListedPhoto

OUR_DETECTOR = "MIL Studio"
WHOLE_FRAME = [0.0, 0.0, 1.0, 1.0]  # in our MegaDetector files: a doubt, and no object
_USUAL_THRESHOLD = 0.2  # MegaDetector 5's


def read_object_json(path: Path, encoding: str | None) -> list[ListedPhoto]:
    text = read_text(path, encoding)
    try:
        content = json.loads(text)
        if "annotations" in content and "images" in content:
            return _coco(content, path.name)
        if "detection_categories" in content:
            return _megadetector(content, path.name)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path.name} is not a valid file of objects: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise InputError(f"{path.name} is not a valid file of objects: {error}") from error
    raise InputError(f"{path.name} is neither a COCO nor a MegaDetector file")


def _coco(content: Any, file: str) -> list[ListedPhoto]:
    names = {_id(category["id"]): str(category["name"] or "") for category in content["categories"]}
    photos = {_id(image["id"]): _coco_photo(image) for image in content["images"]}
    if len(photos) < len(content["images"]) or len(names) < len(content["categories"]):
        raise ValueError("two of its images or categories have the same id")
    for number, one in enumerate(content["annotations"], 1):
        where, ids = f"{file}, annotation {number}", (_id(one["image_id"]), _id(one["category_id"]))
        if ids[0] not in photos or ids[1] not in names:
            raise InputError(f"{where}: its image or its category is not in the file")
        photo, name, shapes = photos[ids[0]], names[ids[1]], one.get("segmentation")
        rings = (
            [np.array(ring, float).reshape(-1, 2) for ring in shapes if ring] if type(shapes) is list else []
        )
        if not all(np.isfinite(ring).all() for ring in rings):
            raise InputError(f"{where}: its outline is not made of numbers")
        if one.get("iscrowd") not in (None, 0, "0"):
            photo.lack = f"{where} is a crowd, which cannot be counted"
        elif one.get("bbox"):
            photo.objects.append(ListedObject(name, _edges(one["bbox"]), where, rings))
        elif name.casefold() != "empty":  # as COCO Camera Traps says that there is nothing
            photo.lack = f"{where} has no box"
    return list(photos.values())


def _coco_photo(image: Any) -> ListedPhoto:
    width, height = (float(image.get(side) or 0) for side in ("width", "height"))
    return ListedPhoto(str(image["file_name"]), size=(width, height) if width > 0 and height > 0 else None)


def _megadetector(content: Any, file: str) -> list[ListedPhoto]:
    """Another detector's file lists faint guesses too, so only those above its own threshold are taken."""
    info, photos = content.get("info") or {}, []
    ours = info.get("detector") == OUR_DETECTOR
    typical = (info.get("detector_metadata") or {}).get("typical_detection_threshold", _USUAL_THRESHOLD)
    for number, image in enumerate(content["images"], 1):
        photos.append(photo := ListedPhoto(str(image["file"]), in_pixels=False))
        if image.get("detections") is None:
            photo.lack = "the detector failed on it"
        for one in image.get("detections") or ():
            finer = max(one.get("classifications") or [(None, 0)], key=lambda guess: float(guess[1]))[0]
            kind, key = ("detection", one["category"]) if finer is None else ("classification", finer)
            if ours and one["bbox"] == WHOLE_FRAME and finer is None:
                photo.lack = "the model was unsure of it"
            elif ours or float(one["conf"]) >= float(typical):
                name = str(content[f"{kind}_categories"][_id(key)])
                photo.objects.append(ListedObject(name, _edges(one["bbox"]), f"{file}, image {number}"))
    return photos


def _id(value: object) -> str:
    return str(int(value) if isinstance(value, float) else value)


def _edges(box: Any) -> list[float]:
    left, top, width, height = map(float, box)
    return [left, top, left + width, top + height]
