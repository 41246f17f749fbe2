"""When a photo was taken, by the camera's local time."""

import contextlib
import struct
from collections.abc import Callable
from datetime import datetime
from typing import BinaryIO

from PIL import ExifTags, Image

# How each Reconyx maker note starts, where its time is, and that time's fields: second, minute, hour,
# then day and month in either order, and the year.
_RECONYX = (
    (b"\x01\xf1", 0x16, "<6H", False),  # HyperFire
    (b"\x01\xf1", 0x16, ">6H", False),
    (b"RECONYXUF\0", 0x3B, "<5BH", True),  # UltraFire
    (b"RECONYXH2\0", 0x3E, "<6H", True),  # HyperFire 2
)


def capture_time(exif: Callable[[], Image.Exif]) -> str | None:
    """In ISO 8601. Metadata that is absent, blank or damaged gives None."""
    try:
        tags = exif().get_ifd(ExifTags.IFD.Exif)
    except Exception:
        return None
    with contextlib.suppress(Exception):
        text = tags[ExifTags.Base.DateTimeOriginal]
        return datetime.strptime(text.strip("\0 ")[:19], "%Y:%m:%d %H:%M:%S").isoformat()
    note = tags.get(ExifTags.Base.MakerNote)
    for start, at, fields, day_first in _RECONYX:
        if isinstance(note, bytes) and note.startswith(start):
            with contextlib.suppress(struct.error, ValueError):
                second, minute, hour, *date, year = struct.unpack_from(fields, note, at)
                month, day = date[::-1] if day_first else date
                return datetime(year, month, day, hour, minute, second).isoformat()
    return None


def tiff_tags(file: BinaryIO) -> Image.Exif:
    """Of a file that is built like a TIFF, as most RAW files are. They are read as they are asked for."""
    file.seek(0)
    tags = Image.Exif()
    tags.load_from_fp(file)
    return tags
