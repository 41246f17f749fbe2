"""Camera RAW files, through rawpy."""

import contextlib
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from PIL import ExifTags, Image, JpegImagePlugin

from milstudio.errors import PhotoError, install_command
from milstudio.media.capture import capture_time, tiff_tags
from milstudio.media.pending import FULL_SIZE, Pending

_ORIENTATIONS = {1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # EXIF's number for each of LibRaw's flips
#: A preview with this share of the sensor's side counts as full size, since cameras trim the edges.
_WHOLE = 0.9
_LEAST_PREVIEW = 1024  # pixels a side


def open_raw(file: BinaryIO, path: Path, max_side: int | None) -> Image.Image | Pending:
    """Open a RAW file as the preview that the camera stored, if that is large enough and uncropped.

    Otherwise return a `Pending` that develops the sensor's data, at half size if `max_side` allows it.
    """

    def develop() -> Image.Image:
        with _opened(file, path) as (_, raw):
            pixels = raw.postprocess(half_size=halved, use_camera_wb=True, user_flip=0)
        image = upright(Image.fromarray(pixels.squeeze()))
        image.info[FULL_SIZE] = sensor if halved else image.size
        return image

    def upright(image: Image.Image) -> Image.Image:
        image.getexif().setdefault(ExifTags.Base.Orientation, _ORIENTATIONS.get(sizes.flip, 1))
        return image

    with _opened(file, path) as (rawpy, raw):
        sizes, preview = raw.sizes, None
        with contextlib.suppress(rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
            data = raw.extract_thumb().data
            preview = (
                JpegImagePlugin.JpegImageFile(io.BytesIO(data))
                if isinstance(data, bytes)
                else Image.fromarray(data)
            )
    sensor = sizes.width, sizes.height
    if preview and math.isclose(
        max(preview.size) / min(preview.size), max(sensor) / min(sensor), rel_tol=0.05
    ):
        if max(preview.size) >= _WHOLE * max(sensor):
            return upright(preview)
        if max_side and max(preview.size) >= max(max_side, _LEAST_PREVIEW):
            preview.info[FULL_SIZE] = (
                sensor if (preview.width > preview.height) == (sensor[0] > sensor[1]) else sensor[::-1]
            )
            return upright(preview)
    halved = max_side is not None and 2 * max_side <= max(sensor)
    return Pending(sensor, (8 if halved else 16) * sensor[0] * sensor[1], develop)


def raw_time(file: BinaryIO, path: Path) -> str | None:
    """Return a RAW file's capture time in ISO 8601, or None.

    The file's TIFF tags are tried first. rawpy knows every format, but unpacks all pixels before it answers.
    """
    if captured := capture_time(lambda: tiff_tags(file)):
        return captured
    with (
        contextlib.suppress(OSError, ValueError, OverflowError, AttributeError),
        _opened(file, path) as (_, raw),
    ):
        time = raw.other.timestamp  # from rawpy 0.27
        return time.isoformat() if time.year > 1970 else None
    return None


@contextlib.contextmanager
def _opened(file: BinaryIO, path: Path) -> Iterator[tuple[Any, Any]]:
    """Give the block the rawpy module and the opened file. LibRaw's errors become `PhotoError`."""
    try:
        import rawpy
    except ImportError:
        raise PhotoError(str(path), f"camera RAW needs an extra: {install_command('rawpy')}") from None
    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            yield rawpy, raw
    except rawpy.LibRawError:
        raise PhotoError(str(path), "the RAW file is damaged, or from an unknown camera") from None
