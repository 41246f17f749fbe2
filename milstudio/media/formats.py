"""Tell a photo by its content, and open it with the right decoder."""

import contextlib
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from PIL import Image, TiffImagePlugin, UnidentifiedImageError

from milstudio.errors import PhotoError, install_command
from milstudio.media.clips.container import HEAD_BYTES, starts_like_clip
from milstudio.media.orientation import APPLIED, heif_orientation, orientation_of
from milstudio.media.pending import REMARK, Pending
from milstudio.media.raw import open_raw
from milstudio.media.tiff import open_tiff

PHOTO_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .tif .tiff .webp .avif .bmp .gif .heic .heif .hif".split()
)
RAW_SUFFIXES = frozenset(
    ".3fr .arw .cr2 .cr3 .crw .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf .rw2 .rwl .sr2 "
    ".srf .srw".split()
)
#: Pictures that are not read. They are listed all the same, so that nobody takes them to be sorted.
UNSUPPORTED_SUFFIXES = frozenset(
    ".bpg .czi .dcm .dds .dm3 .dm4 .dpx .eps .exr .fit .fits .hdr .ims .j2k .jp2 .jpf .jpx .jxl .jxr .lif "
    ".nd2 .oib .oir .pbm .pcx .pfm .pgm .pnm .ppm .psb .psd .qoi .svg .tga .vsi .wdp .x3f .xcf .zvi".split()
)
VIDEO_SUFFIXES = frozenset(".3gp .asf .avi .m2ts .m4v .mkv .mov .mp4 .mpg .mts .webm .wmv".split())
# Pillow knows some forty formats, and one of them (EPS) starts an outside program.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "BMP", "GIF")
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_POINTERS = {
    b"version https://": "it is a Git LFS pointer; fetch the photo with `git lfs pull`",
    b"/annex/objects/S": "it is a git-annex pointer; fetch the photo with `git annex get`",
    b"/annex/objects/M": "it is a git-annex pointer; fetch the photo with `git annex get`",
}
_MOST_HEIF_HEAD = 1 << 20
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")


def looks_like_media(path: Path) -> bool:
    """Return whether a file starts like a photo or a clip, whatever its name says."""
    head = _head(path)
    return _starts_like_photo(head) or starts_like_clip(head)


def is_clip(path: Path) -> bool:
    """Return whether a file is a video: by its content or, unless that is a photo's, by its suffix.

    Raises `OSError` if the file cannot be read.
    """
    head, suffix = _head(path), path.suffix.lower()
    return (
        bool(head)
        and head[:16] not in _POINTERS
        and not _starts_like_photo(head)
        and (suffix in VIDEO_SUFFIXES or starts_like_clip(head))
    )


def refusal_by_name(path: Path) -> str | None:
    """Return the reason to refuse a file whose suffix is that of an unsupported format, or else None.

    A supported file under such a name passes. Only the first bytes are read, as these files can be huge.
    """
    suffix = path.suffix.lower()
    if suffix not in UNSUPPORTED_SUFFIXES or looks_like_media(path):
        return None
    return f"the {suffix} format is not supported"


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def is_raw(path: Path, head: bytes) -> bool:
    """Return whether a file has a camera RAW suffix, and is not a JPEG or a PNG under that name."""
    return path.suffix.lower() in RAW_SUFFIXES and not head.startswith((b"\xff\xd8", b"\x89PNG"))


def _starts_like_photo(head: bytes) -> bool:
    return (
        head.startswith((b"\xff\xd8\xff", b"\x89PNG", b"GIF87a", b"GIF89a"))
        or head.startswith(TIFF_STARTS)
        or (head.startswith(b"BM") and head[6:10] == bytes(4))
        or head[8:12] in (b"WEBP", b"avif", b"avis", *_HEIF_BRANDS)
    )


def open_image(file: BinaryIO, path: Path, max_side: int | None = None) -> Image.Image | Pending:
    """Open a photo by its header, without decoding it. Raises `PhotoError` for a file that is no photo.

    `max_side` is the longest side that is needed, which lets a RAW file use its preview or half its size.
    """
    file.seek(0)
    head = file.read(16)
    file.seek(0)
    if not head:
        raise PhotoError(str(path), "the file is empty")
    if head in _POINTERS:
        raise PhotoError(str(path), _POINTERS[head])
    if is_raw(path, head):
        return open_raw(file, path, max_side)
    if head.startswith(TIFF_STARTS):
        return _open_either_tiff(file, head, path)
    try:
        image = _open_unguarded(file, head, _FORMATS)
    except UnidentifiedImageError:
        if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS:
            image = _open_heif(file, path)
        elif _starts_like_photo(head):
            raise PhotoError(str(path), "the file is damaged or cut short") from None
        else:
            other = "it is a video" if starts_like_clip(head) else "it is not a photo in a supported format"
            raise PhotoError(str(path), refusal_by_name(path) or other) from None
    if image.format != "MPO" and getattr(image, "is_animated", False):  # an MPO's others are previews
        image.info[REMARK] = "only the first of several frames is used"
    return image


def reserve_pixels(image: Image.Image) -> None:
    """Allocate a TIFF's pixels before `load`, which would otherwise apply Pillow's pixel limit again."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        size = image.tag_v2[TiffImagePlugin.IMAGEWIDTH], image.tag_v2[TiffImagePlugin.IMAGELENGTH]
        image.im = Image.new(image.mode, size, None).im


def _open_unguarded(file: BinaryIO, head: bytes, formats: Sequence[str]) -> Image.Image:
    """Open an image like `Image.open`, but without its pixel limit, a setting of the whole process.

    That limit refuses a phone's 200 megapixels. The reader has limits of its own.
    """
    Image.init()
    for factory, accepts in (Image.OPEN[name] for name in formats if name in Image.OPEN):
        if accepts and accepts(head) is True:
            with contextlib.suppress(SyntaxError, IndexError, TypeError, struct.error):  # as Pillow does
                return factory(file, "")
    raise UnidentifiedImageError


def _open_either_tiff(file: BinaryIO, head: bytes, path: Path) -> Image.Image | Pending:
    """Open a TIFF with Pillow or with tifffile, whichever suits it."""
    image = None
    with contextlib.suppress(OSError, ValueError, KeyError):
        image = _open_unguarded(file, head, ["TIFF"])
    opened = open_tiff(file, path, image)
    if isinstance(opened, Image.Image):  # Pillow will turn it upright, and drop the tag
        opened.info[APPLIED] = orientation_of(opened)
    if opened:
        return opened
    raise PhotoError(str(path), "the file is damaged or cut short")


def _open_heif(file: BinaryIO, path: Path) -> Image.Image:
    try:
        from pillow_heif import HeifImageFile
    except ImportError:
        raise PhotoError(str(path), f"HEIC needs an extra: {install_command('pillow-heif')}") from None
    file.seek(0)
    orientation = heif_orientation(file.read(_MOST_HEIF_HEAD))
    file.seek(0)
    opener: Callable[[BinaryIO], Image.Image] = HeifImageFile
    image = opener(file)
    image.info[APPLIED] = orientation
    return image
