"""Read when a photo was taken: the camera's local time, with any fraction of a second and UTC offset."""

import contextlib
import re
import struct
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone
from typing import BinaryIO

from PIL import ExifTags, Image

_Tag = ExifTags.Base
_EXIF_TIMES = (
    (_Tag.DateTimeOriginal, _Tag.SubsecTimeOriginal, _Tag.OffsetTimeOriginal),
    (_Tag.DateTimeDigitized, _Tag.SubsecTimeDigitized, _Tag.OffsetTimeDigitized),  # exiftool's CreateDate
)
_XMP_TIMES = (b"exif:DateTimeOriginal", b"photoshop:DateCreated", b"xmp:CreateDate", b"xap:CreateDate")
# How each Reconyx maker note starts, where its time is, and that time's fields: second, minute, hour,
# then day and month in either order, and the year.
_RECONYX = (
    (b"\x01\xf1", 0x16, "<6H", False),  # HyperFire
    (b"\x01\xf1", 0x16, ">6H", False),
    (b"RECONYXUF\0", 0x3B, "<5BH", True),  # UltraFire
    (b"RECONYXH2\0", 0x3E, "<6H", True),  # HyperFire 2
)
_FLIR_CAMERA_INFO, _FLIR_TIME = 0x20, 0x384  # the type of a record, and a place in it


def capture_time(exif: Callable[[], Image.Exif], image: Image.Image | None = None) -> str | None:
    """Return a photo's capture time in ISO 8601, from EXIF, a Reconyx or FLIR camera's own data, or XMP.

    Metadata that is absent, blank or damaged gives None.
    """
    tags, xmp = {}, image.info.get("xmp") if image else None
    with contextlib.suppress(Exception):
        tags, xmp = exif().get_ifd(ExifTags.IFD.Exif), xmp or exif().get(_Tag.XMLPacket)
    sources: Iterable[Callable[[], datetime | None]] = (
        lambda: _exif_time(*map(tags.get, _EXIF_TIMES[0])),
        lambda: _reconyx_time(tags[_Tag.MakerNote]),
        lambda: _flir_time(getattr(image, "applist", ())),
        lambda: _exif_time(*map(tags.get, _EXIF_TIMES[1])),
        lambda: _xmp_time(xmp.encode() if isinstance(xmp, str) else bytes(xmp or b"")),
    )
    for source in sources:
        with contextlib.suppress(Exception):  # damaged metadata may be of any type
            if time := source():
                return time.isoformat()
    return None


def _exif_time(text: object, fraction: object, offset: object) -> datetime:
    digits = re.match(r"\d{1,6}", str(fraction))
    zone = re.match(r"[-+](0\d|1[0-4]):[0-5]\d", str(offset))
    whole = datetime.strptime(str(text).strip("\0 ")[:19], "%Y:%m:%d %H:%M:%S").isoformat()
    return datetime.fromisoformat(f"{whole}.{digits[0] if digits else 0}{zone[0] if zone else ''}")


def _reconyx_time(note: bytes) -> datetime | None:
    for start, at, fields, day_first in _RECONYX:
        if note.startswith(start):
            with contextlib.suppress(struct.error, ValueError):
                second, minute, hour, *date, year = struct.unpack_from(fields, note, at)
                month, day = date[::-1] if day_first else date
                return datetime(year, month, day, hour, minute, second)
    return None


def _flir_time(segments: Iterable[tuple[str, bytes]]) -> datetime | None:
    """Read the time from a FLIR thermal camera's block of data, which is spread over JPEG segments.

    Its zone counts minutes west, and is 0 if it was never set.
    """
    block = b"".join(data[8:] for _, data in segments if data.startswith(b"FLIR\0"))
    order = ">" if 100 <= int.from_bytes(block[20:24]) < 200 else "<"  # by its version
    directory, count = struct.unpack_from(f"{order}2I", block, 24)
    for entry in range(directory, directory + 32 * count, 32):
        kind, start = struct.unpack_from(f"{order}H10xI", block, entry)
        if kind == _FLIR_CAMERA_INFO:
            seconds, fraction, west = struct.unpack_from(
                "<IIh" if block[start] == 2 else ">IIh", block, start + _FLIR_TIME
            )
            time = datetime.fromtimestamp(seconds, UTC) + timedelta(milliseconds=fraction & 0xFFFF)
            local = time.astimezone(timezone(timedelta(minutes=-west))) if west else time.replace(tzinfo=None)
            return local if seconds else None
    return None


def _xmp_time(packet: bytes) -> datetime | None:
    """Read the time from an XMP packet. A bare date is ignored: it would make one burst of a whole day."""
    for name in _XMP_TIMES:
        if found := re.search(name + rb"""(?:>|\s*=\s*["'])\s*(\d{4}-\d\d-\d\dT[-+:.\dZ]+)""", packet):
            return datetime.fromisoformat(found[1].decode())
    return None


def tiff_tags(file: BinaryIO) -> Image.Exif:
    """Return the tags of a file that is built like a TIFF, as most RAW files are.

    They are read as they are asked for, so the file must stay open.
    """
    file.seek(0)
    tags = Image.Exif()
    tags.load_from_fp(file)
    return tags
