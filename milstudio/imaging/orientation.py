"""The eight EXIF orientations."""

import contextlib

from PIL import ExifTags, Image

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# The same turns as steps: mirror x, mirror y, and then swap the two.
_MOVES = {1: (0, 0, 0), 2: (1, 0, 0), 3: (1, 1, 0), 4: (0, 1, 0)}
_MOVES |= {5: (0, 0, 1), 6: (0, 1, 1), 7: (1, 1, 1), 8: (1, 0, 1)}


def reorient(x: float, y: float, old: int, new: int) -> tuple[float, float]:
    """Where a point, in fractions of the upright photo, lies once the EXIF orientation is changed."""
    flip_x, flip_y, swap = _MOVES.get(old, _MOVES[1])
    x, y = (y, x) if swap else (x, y)
    x, y = 1 - x if flip_x else x, 1 - y if flip_y else y  # now among the stored pixels
    flip_x, flip_y, swap = _MOVES.get(new, _MOVES[1])
    x, y = 1 - x if flip_x else x, 1 - y if flip_y else y
    return (y, x) if swap else (x, y)


def orientation_of(image: Image.Image) -> int:
    with contextlib.suppress(Exception):  # damaged EXIF does not spoil the pixels
        if (tag := int(image.getexif().get(ExifTags.Base.Orientation, 1))) in TURNS:
            return tag
    return 1
