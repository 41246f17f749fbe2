"""Read COCO files, also those of COCO Camera Traps, whose annotations need no box."""

from typing import Any

import numpy as np

from milstudio.errors import InputError
from milstudio.project.foreign.listed import ListedObject, ListedPhoto, box_edges, chance, key_of, name_of
from milstudio.project.records import UNSURE_BELOW, Doubt, Origin

_MACHINES = ("prediction", Origin.ACCEPTED.value)  # as the `source` of an image in our own files


def read_coco(content: Any, file: str) -> list[ListedPhoto]:
    """List the photos in the parsed JSON of a COCO file. `file` names it in messages.

    An annotation with a score is a machine's, unless it says that a person drew or confirmed it.
    """
    names = {key_of(category["id"]): name_of(category["name"]) for category in content["categories"]}
    photos = {key_of(image["id"]): _photo(image) for image in content["images"]}
    if len(photos) < len(content["images"]) or len(names) < len(content["categories"]):
        raise ValueError("two of its images or categories have the same id")
    ours = {key_of(image["id"]) for image in content["images"] if "source" in image and "labels" in image}
    for number, one in enumerate(content["annotations"], 1):
        where, image, category = (
            f"{file}, annotation {number}",
            key_of(one["image_id"]),
            key_of(one["category_id"]),
        )
        if image not in photos or category not in names:
            raise InputError(f"{where}: its image or its category is not in the file")
        photo, name, shapes = photos[image], names[category], one.get("segmentation")
        rings = (
            [np.array(ring, float).reshape(-1, 2) for ring in shapes if ring] if type(shapes) is list else []
        )
        if not all(np.isfinite(ring).all() for ring in rings):
            raise InputError(f"{where}: its outline is not made of numbers")
        guessed = one.get("score") is not None and one.get("origin", "found") in ("found", "detected")
        score = chance(one["score"]) if guessed else None
        if image not in ours:
            photo.names.append(name)
            if score is not None and (photo.doubt is None or score > (photo.doubt.confidence or 0)):
                photo.doubt, photo.checked = Doubt(score, score < UNSURE_BELOW), False
        if one.get("iscrowd") not in (None, 0, "0"):
            photo.lack = f"{where} is a crowd, which cannot be counted"
        elif one.get("bbox"):
            photo.objects.append(ListedObject(name, box_edges(one["bbox"]), where, rings, score))
        elif name.casefold() != "empty":  # as COCO Camera Traps says that there is nothing
            photo.lack = f"{where} has no box"
    if any(photo.doubt for key, photo in photos.items() if key not in ours):
        for key in photos.keys() - ours:  # where a machine found nothing, nobody has looked
            photos[key].checked &= bool(photos[key].names)
    return list(photos.values())


def _photo(image: Any) -> ListedPhoto:
    width, height = (float(image.get(side) or 0) for side in ("width", "height"))
    photo = ListedPhoto(
        name_of(image["file_name"]), size=(width, height) if width > 0 and height > 0 else None
    )
    if "source" in image and "labels" in image:
        photo.names, photo.checked = [*map(name_of, image["labels"])], image["checked"] is True
        if image["source"] in _MACHINES:
            photo.doubt = Doubt(chance(image["confidence"] or 0), image["unsure"] is True)
    return photo
