"""Objects as boxes and outlines in COCO's JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from milstudio.export.objects import CAUTION, annotate, object_classes
from milstudio.export.paths import check_target
from milstudio.export.rows import Results
from milstudio.export.tally import Tally
from milstudio.files import printable, write_atomically


def export_coco(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """File names are relative to the photo folder, and coordinates are pixels of the upright photo."""
    check_target(path, overwrite=overwrite)
    tally, numbers = (
        Tally("photo"),
        {known: number for number, known in enumerate(object_classes(results), 1)},
    )
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image, photo in enumerate(annotate(results, results.rows, tally), 1):
        width, height = photo.size
        images.append(
            {"id": image, "file_name": printable(photo.row.photo.path), "width": width, "height": height}
            | {"unsure": photo.row.unsure}
        )
        for photo_class, found in photo.objects:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image,
                    "category_id": numbers[photo_class],
                    "bbox": (np.floor(np.multiply(found.box, photo.size * 2) * 4) / 4).tolist(),
                    "segmentation": [(found.outline * photo.size).round(1).ravel().tolist()],
                    "area": round(found.area * width * height, 1),
                    "iscrowd": 0,
                    "score": round((photo.row.confidence or 0) * photo.strength(found), 4),
                }
            )
    categories = [
        {"id": number, "name": known.name, "supercategory": ""} for known, number in numbers.items()
    ]
    content = {"info": {"description": CAUTION}, "licenses": [], "categories": categories}
    write_atomically(path, json.dumps(content | {"images": images, "annotations": annotations}).encode())
    tally.written = len(images)
    return tally
