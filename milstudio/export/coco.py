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
from milstudio.project import ring_area


def export_coco(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """Write every object's box and outline into one COCO file.

    File names are relative to the photo folder, and coordinates are pixels of the upright photo.
    """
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
            | {"unsure": photo.unsure, "checked": photo.checked}
            | {"labels": [known.name for known in photo.row.classes], "source": photo.row.source}
            | {"confidence": photo.row.confidence and round(photo.row.confidence, 4)}
        )
        for photo_class, one in photo.objects:
            left, top, right, bottom = np.round(photo.census.pixels(one), 2).tolist()
            solids = [ring for ring in one.rings if ring_area(ring) > 0]  # COCO's polygons have no holes
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image,
                    "category_id": numbers[photo_class],
                    "bbox": [left, top, round(right - left, 2), round(bottom - top, 2)],
                    "segmentation": [(ring * photo.size).round(2).ravel().tolist() for ring in solids],
                    "area": round(one.area * width * height, 1),
                    "iscrowd": 0,
                    "score": round(photo.confidence(one), 4),
                    "origin": one.source.value,
                }
            )
    categories = [
        {"id": number, "name": known.name, "supercategory": ""} for known, number in numbers.items()
    ]
    content = {"info": {"description": CAUTION}, "licenses": [], "categories": categories}
    write_atomically(path, json.dumps(content | {"images": images, "annotations": annotations}).encode())
    tally.written = len(images)
    return tally
