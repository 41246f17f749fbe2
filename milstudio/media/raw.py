"""Camera RAW files, through rawpy."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from PIL import ExifTags, Image, JpegImagePlugin

from milstudio.errors import PhotoError, install_command
from milstudio.media.capture import capture_time, tiff_tags
from milstudio.media.pending import Pending

_ORIENTATIONS = {1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # by LibRaw's flip


def open_raw(file: BinaryIO, path: Path) -> Image.Image | Pending:
    """The preview that the camera stored. Without one, the sensor's data developed at half size."""

    def develop() -> Image.Image:
        with _opened(file, path) as (_, raw):
            return upright(
                Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0).squeeze())
            )

    def upright(image: Image.Image) -> Image.Image:
        image.getexif().setdefault(ExifTags.Base.Orientation, _ORIENTATIONS.get(sizes.flip, 1))
        return image

    with _opened(file, path) as (rawpy, raw):
        sizes = raw.sizes
        try:
            preview = raw.extract_thumb().data
        except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
            return Pending((sizes.width, sizes.height), 8 * sizes.width * sizes.height, develop)
    is_jpeg = isinstance(preview, bytes)
    return upright(
        JpegImagePlugin.JpegImageFile(io.BytesIO(preview)) if is_jpeg else Image.fromarray(preview)
    )


def raw_time(file: BinaryIO, path: Path) -> str | None:
    """From the file's own metadata. rawpy knows every format, but unpacks all pixels before it answers."""
    if captured := capture_time(lambda: tiff_tags(file)):
        return captured
    with contextlib.suppress(OSError, ValueError, OverflowError), _opened(file, path) as (_, raw):
        time = raw.other.timestamp
        return time.isoformat() if time.year > 1970 else None
    return None


@contextlib.contextmanager
def _opened(file: BinaryIO, path: Path) -> Iterator[tuple[Any, Any]]:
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
