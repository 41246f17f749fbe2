"""Tell the kinds of JSON file apart."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from milstudio.errors import InputError
from milstudio.files import read_text
from milstudio.project.foreign.coco import read_coco
from milstudio.project.foreign.detectors import read_megadetector, read_speciesnet
from milstudio.project.foreign.listed import Listed, ListedPhoto

MOST_VALUES = 16_000_000  # each takes some 80 bytes once it is parsed
_READERS: dict[str, tuple[set[str], Callable[[Any, str], list[ListedPhoto]]]] = {
    "COCO": ({"images", "annotations"}, read_coco),
    "MegaDetector": ({"detection_categories"}, read_megadetector),
    "SpeciesNet": ({"predictions"}, read_speciesnet),
}
#: Formats that cannot be imported, each known by a key of the file or of its first entry.
_REFUSED = {
    "shapes": "a LabelMe file; convert its folder to COCO or YOLO",
    "_via_img_metadata": "a VIA project; export it as COCO or CSV",
    "resources": "the description of a data package; choose its media.csv or observations.csv",
    "data": "Label Studio's JSON; export it as CSV or COCO",
    "image_id": "a list of COCO results, which does not name its photos",
}


def read_json(path: Path, encoding: str | None) -> Listed:
    """Read a COCO, MegaDetector or SpeciesNet file, told apart by their keys, or raise `InputError`."""
    text, kind = read_text(path, encoding), "JSON"
    if sum(map(text.count, ",[{")) > MOST_VALUES:
        raise InputError(f"{path.name} has more than the limit of {MOST_VALUES:,} values")
    try:
        content = json.loads(text)
        first = content[0] if isinstance(content, list) and content else content
        keys = set(first) if isinstance(first, dict) else set()
        for kind, (needed, read) in _READERS.items():
            if needed <= keys:
                return Listed(f"a {kind} file", read(content, path.name))
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path.name} is not a valid {kind} file: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise InputError(f"{path.name} is not a valid {kind} file: {error}") from error
    other = "JSON, but neither a COCO nor a MegaDetector or SpeciesNet file"
    raise InputError(f"{path.name} is {next((_REFUSED[key] for key in _REFUSED if key in keys), other)}")
