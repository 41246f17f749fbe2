"""Tell a JPEG that is cut short from one that lacks only its end marker, as some cameras write them."""

import io
import os
import re
import zlib
from typing import BinaryIO

from PIL import JpegImagePlugin

_END = b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # within a scan: neither a stuffed byte nor a restart
_FRAMES = (0xC0, 0xC1, 0xC2)
_SCAN = 0xDA
_ZEROS = 8  # zero bytes in a row, which real data has only in flat areas
_TRAILER = 2048  # bytes of noise, in which something that looks like a marker is all but certain


def with_end_marker(data: bytes) -> bytes | None:
    """Return the JPEG with an end marker added, or None if it lacks pixels.

    The decoder silently makes up what is missing. So the data is decoded with two different fillings after
    it: if nothing is missing, neither is read, and both give the same picture.
    """
    scan = _last_scan(data)
    if scan is None:
        return None
    start, end = scan
    # Zeros decode as pixels, and fill the rest of a file whose copying was cut off.
    last = data[:end].rfind(bytes(_ZEROS), max(start, end - _TRAILER))
    body = data[:end] if last < 0 else data[:last].rstrip(b"\0") + b"\0"
    fillings = (
        b"".join(byte * 64 + bytes([0xFF, 0xD0 + n]) for n in range(8)) for byte in (b"\x11", b"\xa6")
    )
    return body + _END if len({_checksum(body + filling + _END) for filling in fillings}) == 1 else None


def ends_in_zeros(file: BinaryIO) -> bool:
    """Return whether zeros replace the end of a JPEG's last scan. The decoder would take them for pixels."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _ZEROS))
    if any(file.read()):
        return False
    file.seek(0)
    scan = _last_scan(data := file.read())
    return scan is not None and scan[1] == len(data)


def _last_scan(data: bytes) -> tuple[int, int] | None:
    """Return the start and the end of the scan that completes the picture, or None if there is none.

    A progressive JPEG has many scans before that one.
    """
    at, lacking = 2, 0
    while (marker := _MARKER.search(data, at)) and marker[0] != _END:
        at = marker.end() + max(2, int.from_bytes(data[marker.end() : marker.end() + 2]))
        segment = data[marker.end() + 2 : at]
        if at > len(data):
            break
        if marker[0][1] in _FRAMES and len(segment) > 5:
            lacking = 64 * segment[5]  # coefficients of all components
        elif marker[0][1] == _SCAN and len(segment) > 3:
            first, last, precision = segment[-3:]
            lacking -= 0 if precision & 0x0F else segment[0] * (last - first + 1)
            if lacking <= 0:
                return at, following.start() if (following := _MARKER.search(data, at)) else len(data)
    return None


def _checksum(data: bytes) -> int:
    """Decode a JPEG, at a reduced size unless it is progressive, and return a checksum of its pixels."""
    with JpegImagePlugin.JpegImageFile(io.BytesIO(data)) as image:
        if not image.info.get("progressive"):  # whose last scans hold the finest detail
            image.draft(None, (1, 1))
        return zlib.crc32(image.tobytes())
