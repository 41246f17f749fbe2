"""The keywords, ratings and captions that a photo's own file holds."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image, IptcImagePlugin

from milstudio.media.formats import TIFF_STARTS, is_raw, open_image

_MOST_SEARCHED = 4 << 20  # bytes at the start of a file
_IPTC_MARK = 0x1C


@dataclass
class Embedded:
    """The metadata in a photo's own file: its XMP packet, its IPTC values and its EXIF rating."""

    xmp: bytes = b""
    iptc: dict[int, list[bytes]] = field(default_factory=dict)  # by the number of the dataset in record 2
    rating: int | None = None  # from EXIF


def read_embedded(path: Path) -> Embedded:
    """Read the metadata in a photo's file. What is damaged is left out, as in other programs.

    Raises `OSError` if the file cannot be opened.
    """
    found = Embedded()
    with path.open("rb") as file:
        head = file.read(_MOST_SEARCHED)
        with contextlib.suppress(Exception):
            if head.startswith(TIFF_STARTS):
                _from_tiff(file, found)
            elif not is_raw(path, head) and isinstance(image := open_image(file, path), Image.Image):
                _from_image(image, found)
    # XMP is made to be found in files whose format the reader does not know.
    if not found.xmp and (start := head.find(b"<x:xmpmeta")) >= 0:
        found.xmp = b"".join(head[start:].partition(b"</x:xmpmeta>")[:2])
    return found


def _from_image(image: Image.Image, found: Embedded) -> None:
    if image.format == "PNG":
        image.getexif()  # reads on to the metadata behind the pixels
    found.xmp = image.info.get("xmp") or b""
    with contextlib.suppress(Exception):
        for (record, dataset), values in (IptcImagePlugin.getiptcinfo(image) or {}).items():  # type: ignore[arg-type]
            if record == 2 and values:
                found.iptc[dataset] = values if isinstance(values, list) else [values]
    found.rating = image.getexif().get(ExifTags.Base.Rating)


def _from_tiff(file: BinaryIO, found: Embedded) -> None:
    """Fill `found` from a TIFF's tags, through tifffile.

    Pillow keeps only the first four bytes of IPTC that is declared as numbers, as it mostly is.
    """
    import tifffile

    def stored(code: int) -> bytes:
        if (tag := tags.get(code)) is None:
            return b""
        file.seek(tag.valueoffset)
        return file.read(min(tag.valuebytecount, _MOST_SEARCHED))

    file.seek(0)
    tags = tifffile.TiffFile(file, name="photo.tif", _multifile=False).pages.first.tags
    found.rating = tags.valueof(ExifTags.Base.Rating)
    found.xmp, data = stored(ExifTags.Base.XMLPacket), stored(ExifTags.Base.IPTCNAA)
    at = 0
    while len(data) >= at + 5 and data[at] == _IPTC_MARK:
        record, dataset, length = data[at + 1], data[at + 2], int.from_bytes(data[at + 3 : at + 5])
        if record == 2:
            found.iptc.setdefault(dataset, []).append(data[at + 5 : at + 5 + length])
        at += 5 + length
