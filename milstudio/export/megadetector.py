"""Objects in MegaDetector's batch output format, which Timelapse imports."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from milstudio.export.objects import CAUTION, Annotated, annotate, object_classes
from milstudio.export.paths import check_target
from milstudio.export.rows import Results, Row
from milstudio.export.tally import Tally
from milstudio.files import comparable, printable, write_atomically
from milstudio.project import OUR_DETECTOR, WHOLE_FRAME, PhotoClass

# Other programs count on these three, so any finer class is a classification.
_DETECTION_CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}
_ANIMAL = "1"
_NAMES = {
    "2": re.compile(r"persons?|people|humans?|homo sapiens|hikers?|pedestrians?|cyclists?"),
    "3": re.compile(r"(vehicle|car|truck|van|tractor|atv|(motor)?bike|(bi|motor)cycle)s?|lorry|bus"),
}
_CONSERVATIVE, _TYPICAL = 0.2, 0.5  # the thresholds on confidence between which doubt lies
_INFO = {
    "format_version": "1.4",
    "detector": OUR_DETECTOR,
    "classifier": "MIL Studio",
    "detector_metadata": {
        "typical_detection_threshold": _TYPICAL,
        "conservative_detection_threshold": _CONSERVATIVE,
    },
    "classifier_metadata": {"typical_classification_threshold": _TYPICAL},
    "summary_report": CAUTION,
}


def export_megadetector(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """Write every object's box as an animal, a person or a vehicle, with a finer class as classification."""
    check_target(path, overwrite=overwrite)
    finer = (c for c in object_classes(results) if comparable(c.name) not in _DETECTION_CATEGORIES.values())
    tally, keys = Tally("photo"), {known: str(key) for key, known in enumerate(finer)}
    blanks = [key for key, known in results.state.classes.items() if known.is_blank]
    images = [
        {"file": printable(photo.row.photo.path), "detections": list(_detections(photo, keys, blanks))}
        | ({"checked": True} if photo.checked else {})
        for photo in annotate(results, results.rows, tally)
    ]
    content = {
        "info": _INFO,
        "detection_categories": _DETECTION_CATEGORIES,
        "classification_categories": {key: known.name for known, key in keys.items()},
        "images": images,
    }
    write_atomically(path, json.dumps(content).encode())
    tally.written = len(images)
    return tally


def _detections(
    photo: Annotated, keys: Mapping[PhotoClass, str], blanks: Sequence[int]
) -> Iterator[dict[str, Any]]:
    """Yield a photo's detections. Only a photo that is surely blank has none.

    Where there is doubt and no object, a box around the whole frame stands for the doubt.
    """
    row = photo.row
    present, likelihood = _presence(row, blanks), row.confidence or 0
    if row.unsure:
        likelihood = min(likelihood, _TYPICAL - 0.001)
    best = max((one.confidence or 0 for _, one in photo.objects), default=0)
    for photo_class, one in photo.objects:
        # A map's plainest object is as sure as the photo's class, and the others are less so.
        by_map = photo.by_map(one)
        own = present * (one.confidence or 0) / max(best, 1e-6) if by_map else photo.confidence(one)
        left, top = (max(edge, 0) for edge in one.spot.edges[:2])
        detection = {
            "category": _category(photo_class),
            "conf": round(own, 3),
            "bbox": [math.floor(value * 1e6 + 1e-3) / 1e6 for value in (left, top, one.width, one.height)],
        }
        if photo_class in keys:
            detection["classifications"] = [[keys[photo_class], round(likelihood if by_map else own, 3)]]
        yield detection
    if not (photo.objects or photo.checked) and (row.unsure or any(known.none for known in row.classes)):
        yield {"category": _ANIMAL, "conf": round(min(present, _TYPICAL), 3), "bbox": WHOLE_FRAME}


def _presence(row: Row, blanks: Sequence[int]) -> float:
    """Return the confidence that a photo shows anything at all.

    For an unsure photo it stays between the two thresholds, so doubt between two classes lowers it but hides
    no animal.
    """
    prediction = row.prediction if row.confidence != 1 else None
    present = 1 - sum(prediction.scores.get(key, 0) for key in blanks) if prediction else 1.0
    if row.unsure:
        return min(max(present, _CONSERVATIVE), _TYPICAL)
    return max(present, row.confidence or 0)


def _category(photo_class: PhotoClass) -> str:
    name = comparable(photo_class.name)
    return next((key for key, names in _NAMES.items() if names.fullmatch(name)), _ANIMAL)
