"""The eight EXIF orientations."""

import contextlib
import struct
from collections.abc import Iterator

from PIL import ExifTags, Image

#: The key in an image's `info` for the orientation that its decoder has already applied.
APPLIED = "applied orientation"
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
    """Return where a point lies once a photo's EXIF orientation changes from `old` to `new`.

    The point is given and returned in fractions of the upright photo.
    """
    flip_x, flip_y, swap = _MOVES.get(old, _MOVES[1])
    x, y = (y, x) if swap else (x, y)
    x, y = 1 - x if flip_x else x, 1 - y if flip_y else y  # now among the stored pixels
    flip_x, flip_y, swap = _MOVES.get(new, _MOVES[1])
    x, y = 1 - x if flip_x else x, 1 - y if flip_y else y
    return (y, x) if swap else (x, y)


def orientation_of(image: Image.Image) -> int:
    """Return an image's EXIF orientation, from 1 to 8. It is 1 if the tag is absent or damaged."""
    with contextlib.suppress(Exception):  # damaged EXIF does not spoil the pixels
        if (tag := int(image.getexif().get(ExifTags.Base.Orientation, 1))) in TURNS:
            return tag
    return 1


def as_stored(upright: Image.Image, orientation: int) -> Image.Image:
    """Turn an upright image back to how its file stores it, given an orientation from 2 to 8."""
    return upright.transpose(TURNS[{6: 8, 8: 6}.get(orientation, orientation)])


def heif_orientation(head: bytes) -> int:
    """Return the EXIF orientation that equals the rotation and mirroring of a HEIF's main picture.

    It is read from the start of the file, since the decoder does not tell it.
    """
    stored = turned = Image.frombytes("L", (2, 2), b"0123")
    with contextlib.suppress(KeyError, IndexError, struct.error):
        for kind, data in _main_properties(head):
            if kind == b"irot":
                turned = turned.rotate(90 * (data[0] & 3))
            elif kind == b"imir":
                turned = turned.transpose(TURNS[2 if data[0] & 1 else 4])
    return next((key for key, turn in TURNS.items() if stored.transpose(turn) == turned), 1)


def _main_properties(head: bytes) -> list[tuple[bytes, bytes]]:
    """Return the type and the content of each property box of a HEIF's main picture."""
    meta = dict(_boxes(dict(_boxes(head))[b"meta"][4:]))
    main, parts = int.from_bytes(meta[b"pitm"][4:]), dict(_boxes(meta[b"iprp"]))
    properties, links = list(_boxes(parts[b"ipco"])), parts[b"ipma"]
    item_format, (link_format, mask) = (
        ">IB" if links[0] else ">HB",
        ("H", 0x7FFF) if links[3] & 1 else ("B", 0x7F),
    )
    at = 8
    while True:
        item, count = struct.unpack_from(item_format, links, at)
        at += struct.calcsize(item_format)
        if item == main:
            places = (link & mask for link in struct.unpack_from(f">{count}{link_format}", links, at))
            return [properties[place - 1] for place in places if place]
        at += count * struct.calcsize(link_format)


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while (size := int.from_bytes(data[at : at + 4])) >= 8:
        yield data[at + 4 : at + 8], data[at + 8 : at + size]
        at += size
