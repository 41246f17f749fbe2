"""Tell a photo by its content, and open it with the right decoder."""

import contextlib
import io
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from milstudio.errors import PhotoError, install_command

PHOTO_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .tif .tiff .webp .avif .bmp .gif .heic .heif .hif".split()
)
RAW_SUFFIXES = frozenset(".arw .cr2 .cr3 .dng .nef .nrw .orf .pef .raf .rw2 .srw".split())
VIDEO_SUFFIXES = frozenset(".3gp .avi .m4v .mkv .mov .mp4 .mpg .mts .webm .wmv".split())
# Pillow knows some forty formats, and one of them (EPS) starts an outside program.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF")
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")


def looks_like_photo(path: Path) -> bool:
    """Whether a file starts like a photo, whatever its name says."""
    with path.open("rb") as file:
        return _starts_like_photo(file.read(16))


def is_video(path: Path) -> bool:
    """Cheap, so that gigabytes need not be read to find out."""
    return path.suffix.lower() in VIDEO_SUFFIXES and not looks_like_photo(path)


def _starts_like_photo(head: bytes) -> bool:
    return (
        head.startswith((b"\xff\xd8\xff", b"\x89PNG", b"GIF87a", b"GIF89a"))
        or head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"))
        or (head.startswith(b"BM") and head[6:10] == bytes(4))
        or head[8:12] in (b"WEBP", b"avif", b"avis", *_HEIF_BRANDS)
    )


def open_image(file: BinaryIO, path: Path) -> Image.Image:
    """Read the header only. Raises `PhotoError` for what is no photo."""
    head = file.read(16)
    file.seek(0)
    if not head:
        raise PhotoError(str(path), "the file is empty")
    if path.suffix.lower() in RAW_SUFFIXES and not head.startswith((b"\xff\xd8", b"\x89PNG")):
        return _open_raw(file, path)
    try:
        image = _open_unguarded(file, head, _FORMATS)
    except UnidentifiedImageError:
        if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS:
            image = _open_heif(file, path)
        elif _starts_like_photo(head):
            raise PhotoError(str(path), "the file is damaged or cut short") from None
        elif path.suffix.lower() in VIDEO_SUFFIXES or head[4:8] == b"ftyp":
            raise PhotoError(str(path), "it is a video") from None
        else:
            raise PhotoError(str(path), "it is not a photo in a supported format") from None
    return image


def reserve_pixels(image: Image.Image) -> None:
    """A TIFF asks Pillow's guard once more as it takes its memory, unless it has that already."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        size = image.tag_v2[TiffImagePlugin.IMAGEWIDTH], image.tag_v2[TiffImagePlugin.IMAGELENGTH]
        image.im = Image.new(image.mode, size, None).im


def _open_unguarded(file: BinaryIO, head: bytes, formats: Sequence[str]) -> Image.Image:
    """`Image.open` without its pixel guard, which is one setting for the whole process.

    That guard refuses a phone's 200 megapixels. The reader has limits of its own.
    """
    Image.init()
    for factory, accepts in (Image.OPEN[name] for name in formats if name in Image.OPEN):
        if accepts and accepts(head) is True:
            with contextlib.suppress(SyntaxError, IndexError, TypeError, struct.error):  # as Pillow does
                return factory(file, "")
    raise UnidentifiedImageError


def _open_heif(file: BinaryIO, path: Path) -> Image.Image:
    try:
        from pillow_heif import HeifImageFile
    except ImportError:
        raise PhotoError(str(path), f"HEIC needs an extra: {install_command('pillow-heif')}") from None
    file.seek(0)
    opener: Callable[[BinaryIO], Image.Image] = HeifImageFile
    return opener(file)


def _open_raw(file: BinaryIO, path: Path) -> Image.Image:
    """Open the preview that the camera stored in a RAW file."""
    try:
        import rawpy
    except ImportError:
        raise PhotoError(str(path), f"camera RAW needs an extra: {install_command('rawpy')}") from None
    try:
        with rawpy.imread(file) as raw:
            preview = raw.extract_thumb().data
            orientation = {3: 3, 5: 8, 6: 6}.get(raw.sizes.flip, 1)
    except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
        raise PhotoError(str(path), "the RAW file holds no preview that can be read") from None
    except rawpy.LibRawError:
        raise PhotoError(str(path), "the RAW file is damaged, or from an unknown camera") from None
    if isinstance(preview, bytes):
        image = _open_unguarded(io.BytesIO(preview), preview[:16], ["JPEG"])
    else:
        image = Image.fromarray(preview)
    image.getexif().setdefault(ExifTags.Base.Orientation, orientation)
    return image
