"""Recognise pictures among the photos that are not photos: editors' backups, and a dataset's masks."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from milstudio.errors import PhotoError
from milstudio.media import read_photo
from milstudio.work import checkpoint

BACKUP, MASK = "an editor's backup", "a mask of another photo"
_BACKUP = re.compile(
    r"(?i)\.[a-z0-9]{3,4}(_original|_exiftool_tmp|~|\.(bak|backup|orig|original|old|tmp)\d*|\.~\d+~)$"
)
_MARKED = r"[ _-](masks?|gt|seg(mentation)?|labels?|labelids|anno(tation)?)"
_MASK_NAME = re.compile(rf"(?i){_MARKED}(?=\.\w+$)")
_MASK_FOLDER = re.compile(
    rf"(?i)(^|/)(ground[ _-]?truth|masks?|gt|labels?|annotations?|trimaps|segmentation\w*|[^/]*{_MARKED})/"
)
_LOSSLESS = (".png", ".tif", ".tiff", ".bmp", ".gif")
_LOOKED_AT = 3  # how many of a folder's supposed masks are opened
_FLAT = 0.8  # the least share of a mask's pixels that have one of its eight commonest colours


def not_photos(root: Path, paths: Sequence[str]) -> dict[str, str]:
    """Return the backups and masks among `paths`, each with a phrase that says which it is.

    A mask is named as one, has a photo of its name, and is made of flat colours.
    """
    found = {path: BACKUP for path in paths if _BACKUP.search(path)}
    named = {
        p for p in paths if p.lower().endswith(_LOSSLESS) and (_MASK_NAME.search(p) or _MASK_FOLDER.search(p))
    }
    stems = {_stem(path) for path in paths if path not in named} if named else set()
    folders = defaultdict(list)
    for path in sorted(named):
        if _stem(_MASK_NAME.sub("", path)) in stems:
            folders[path.rpartition("/")[0]].append(path)
    for masks in folders.values():
        checkpoint()
        if all(_is_flat(root / path) for path in masks[:_LOOKED_AT]):
            found |= dict.fromkeys(masks, MASK)
    return found


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _is_flat(path: Path) -> bool:
    try:
        colours = read_photo(path).reshape(-1, 3) @ (1 << 16, 1 << 8, 1)
    except PhotoError:
        return False
    return bool(np.sort(np.unique(colours, return_counts=True)[1])[-8:].sum() >= _FLAT * len(colours))
