"""Tell a clip by its first bytes, and read from its container when it was recorded."""

import contextlib
import os
import re
import struct
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import BinaryIO

HEAD_BYTES = 200  # how much of a file `starts_like_clip` needs
_ASF = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MOVIE_BRANDS = re.compile(rb"iso|mp4|avc1|hvc1|qt  |M4V|3g|MSNV|XAVC|mmp4|dash|f4v|CAEP|niko|pana|ARRI")
_MOST_HEADER = 1 << 20
_MOST_BOXES = 1000
_EARLIEST = 1990  # a clock that was never set gives 1904, 1970 or the like
_APPLE_TIME = re.compile(rb"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[+-]\d\d:?\d\d")
_NUMERIC_TIME = re.compile(rb"(\d{4})[:/-] ?(\d\d?)[:/-] ?(\d\d?)/?[ T]+(\d\d?):(\d\d)(?::(\d\d))?")
_C_TIME = re.compile(rb"([a-z]{3}) +(\d\d?) (\d\d):(\d\d):(\d\d) (\d{4})", re.IGNORECASE)
_MONTHS = b"jan feb mar apr may jun jul aug sep oct nov dec".split()


def starts_like_clip(head: bytes) -> bool:
    """Return whether a file's first bytes are those of MP4, MOV, AVI, ASF, Matroska or an MPEG stream."""
    return (
        (head[4:8] == b"ftyp" and bool(_MOVIE_BRANDS.match(head[8:12])))
        or head[4:8] in (b"moov", b"mdat", b"wide", b"pnot")
        or (head.startswith(b"RIFF") and head[8:12] == b"AVI ")
        or head.startswith((_ASF, b"\x1a\x45\xdf\xa3", b"\0\0\1\xba"))
        or head[4:5] == head[196:197] == b"\x47" != head[5:6] == head[197:198] == b"\x40"
    )


def recording_time(path: Path) -> str | None:
    """Return when a clip was recorded, in ISO 8601, or None if its container has no plausible time.

    The time is taken as local time, which trail cameras write whatever the standard says.
    """
    with contextlib.suppress(OSError, ValueError, OverflowError, struct.error), path.open("rb") as file:
        head = file.read(_MOST_HEADER)
        if head.startswith(b"RIFF"):
            time = _avi_time(head.partition(b"movi")[0])
        elif head.startswith(_ASF):
            (ticks,) = struct.unpack_from("<Q", head, head.index(_ASF_PROPERTIES) + 48)
            time = datetime(1601, 1, 1) + timedelta(seconds=ticks // 10**7)
        else:
            time = _movie_time(file)
        if time and time.year >= _EARLIEST:
            return time.isoformat()
    return None


def _avi_time(header: bytes) -> datetime | None:
    """Read an AVI's time from its chunk `IDIT` or `ICRD`, or from the EXIF that some makers put in `strd`."""
    for name in (b"IDIT", b"ICRD", b"strd"):
        if (start := header.find(name)) >= 0:
            chunk = header[start + 8 :][: struct.unpack_from("<I", header, start + 4)[0]]
            if found := _NUMERIC_TIME.search(chunk):
                year, month, day, hour, minute, second = map(int, found.groups(b"0"))
                return datetime(year, month, day, hour, minute, second)
            if found := _C_TIME.search(chunk):
                day, hour, minute, second, year = map(int, found.groups()[1:])
                return datetime(year, _MONTHS.index(found[1].lower()) + 1, day, hour, minute, second)
    return None


def _movie_time(file: BinaryIO) -> datetime | None:
    """Read the time of an MP4 or MOV file from its `mvhd` box, unless it has Apple's local time.

    A phone keeps `mvhd` in UTC, and Apple's phones add the local time.
    """
    time = None
    for kind, start, end in _boxes(file, 0, file.seek(0, os.SEEK_END)):
        for inner, first, last in _boxes(file, start, end) if kind == b"moov" else ():
            file.seek(first)
            content = (
                file.read(min(last - first, _MOST_HEADER)) if inner in (b"mvhd", b"meta", b"udta") else b""
            )
            if inner == b"mvhd":
                (seconds,) = struct.unpack_from(">Q" if content[:1] == b"\1" else ">I", content, 4)
                time = datetime(1904, 1, 1) + timedelta(seconds=seconds)
            elif found := _APPLE_TIME.search(content):
                return datetime.fromisoformat(found[1].decode())
    return time


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Yield the type of each MP4 box from `start` to `end`, and where its content starts and ends."""
    for _ in range(_MOST_BOXES):
        file.seek(start)
        if start + 16 > end or len(head := file.read(16)) < 16:
            return
        size, kind, large = struct.unpack(">I4sQ", head)
        content, size = (start + 16, large) if size == 1 else (start + 8, size or end - start)
        if start + size < content:
            return
        yield kind, content, min(start + size, end)
        start += size
