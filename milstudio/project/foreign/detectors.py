"""Read the results of MegaDetector and SpeciesNet, as a machine's guesses that keep their confidence."""

from typing import Any

from milstudio.project.foreign.listed import (
    BLANK,
    ListedObject,
    ListedPhoto,
    box_edges,
    chance,
    key_of,
    name_of,
)
from milstudio.project.records import Doubt

OUR_DETECTOR = "MIL Studio"
WHOLE_FRAME = [0.0, 0.0, 1.0, 1.0]  # in our MegaDetector files, this box marks an unsure photo and no object
ANY_ANIMAL = "animal"  # a box of no known species, whose photo is still to be sorted
_TYPICAL, _CONSERVATIVE, _CLASSIFIED = 0.2, 0.05, 0.75  # the usual thresholds, if a file names none
_SPECIESNET = {"blank": BLANK, "human": "person", "no cv result": ANY_ANIMAL, "": ANY_ANIMAL}


def read_megadetector(content: Any, file: str) -> list[ListedPhoto]:
    """List the photos in the parsed JSON of a MegaDetector file. `file` names it in messages.

    Such a file lists faint guesses too, so only those that reach its own threshold become objects. Our own
    exports keep all of theirs.
    """
    info, photos = content.get("info") or {}, []
    ours, limits = info.get("detector") == OUR_DETECTOR, info.get("detector_metadata") or {}
    typical = chance(limits.get("typical_detection_threshold", _TYPICAL))
    faint = chance(limits.get("conservative_detection_threshold", _CONSERVATIVE))
    classified = chance(
        (info.get("classifier_metadata") or {}).get("typical_classification_threshold", _CLASSIFIED)
    )
    for number, image in enumerate(content["images"], 1):
        checked = ours and image.get("checked") is True
        photos.append(photo := ListedPhoto(name_of(image["file"]), in_pixels=False, checked=checked))
        if image.get("detections") is None:
            photo.lack = "the detector failed on it"
            continue
        verdicts = []
        for one in image["detections"]:
            kind, confidence = (
                name_of(content["detection_categories"][key_of(one["category"])]),
                chance(one["conf"]),
            )
            finer, share = max(one.get("classifications") or [(None, 1)], key=lambda guess: chance(guess[1]))
            name = kind if finer is None else name_of(content["classification_categories"][key_of(finer)])
            if ours and one["bbox"] == WHOLE_FRAME and finer is None:
                photo.lack = "the model was unsure of it"
            elif ours or confidence >= typical:
                own = None if checked or (ours and confidence == 1) else confidence
                photo.objects.append(
                    ListedObject(name, box_edges(one["bbox"]), f"{file}, image {number}", (), own)
                )
                doubted = confidence < typical or chance(share) < classified
                verdicts.append(
                    (kind == ANY_ANIMAL, confidence, name, Doubt(min(confidence, chance(share)), doubted))
                )
        if checked:
            photo.names = [one.name for one in photo.objects] or [BLANK]
        elif verdicts:  # an animal goes before a person or a vehicle, so that none is set aside
            *_, name, photo.doubt = max(verdicts)
            photo.names = [name] * (name != ANY_ANIMAL)
        else:
            most = max((chance(one["conf"]) for one in image["detections"]), default=0)
            photo.names, photo.doubt = [BLANK], Doubt(1 - most, most >= faint)
    return photos


def read_speciesnet(content: Any, file: str) -> list[ListedPhoto]:
    """List the photos in the parsed JSON of a SpeciesNet file. `file` names it in messages.

    SpeciesNet classifies a photo once, by its surest box, so no other box gets the species.
    """
    photos = []
    for number, image in enumerate(content["predictions"], 1):
        photos.append(photo := ListedPhoto(name_of(image["filepath"]), in_pixels=False, checked=False))
        if image.get("failures") or image.get("detections") is None:
            photo.lack = "the detector failed on it"
            continue
        name, score = _species(image.get("prediction") or ""), chance(image.get("prediction_score") or 0)
        boxes = sorted(((chance(one["conf"]), one) for one in image["detections"]), key=lambda box: -box[0])
        for confidence, one in (box for box in boxes if box[0] >= _TYPICAL):
            kind = _species(one["label"])
            is_named = kind == ANY_ANIMAL and not photo.objects and name not in (BLANK, "person", "vehicle")
            photo.objects.append(
                ListedObject(
                    name if is_named else kind,
                    box_edges(one["bbox"]),
                    f"{file}, image {number}",
                    (),
                    confidence,
                )
            )
        if "prediction" not in image:  # only its detector was run
            kinds, most = [one.name for one in photo.objects], boxes[0][0] if boxes else 0
            name, score = (
                (ANY_ANIMAL if ANY_ANIMAL in kinds else kinds[0], most) if kinds else (BLANK, 1 - most)
            )
        hides = name in (BLANK, "person", "vehicle") and any(one.name == ANY_ANIMAL for one in photo.objects)
        photo.names, photo.doubt = [name] * (name != ANY_ANIMAL), Doubt(score, hides or score < _CLASSIFIED)
    return photos


def _species(label: object) -> str:
    """Return the class for a SpeciesNet label, "id;rank;…;common name", from its last part."""
    name = name_of(label).rpartition(";")[2]
    return _SPECIESNET.get(name, name)
