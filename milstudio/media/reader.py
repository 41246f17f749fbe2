"""The one photo reader: any supported file in, upright 8-bit sRGB out."""

import contextlib
import functools
import hashlib
import io
import logging
import os
import re
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms

from milstudio.arrays import Pixels
from milstudio.errors import InputError, PhotoError, system_reason
from milstudio.media.budget import Budget
from milstudio.media.capture import capture_time, tiff_tags
from milstudio.media.depth import Levels, grey_levels, is_plain, make_plain, scale_clear_colour
from milstudio.media.formats import TIFF_STARTS, is_raw, open_image, reserve_pixels
from milstudio.media.jpeg_ending import ends_in_zeros, with_end_marker
from milstudio.media.orientation import APPLIED, TURNS, as_stored, orientation_of
from milstudio.media.pending import FULL_SIZE, REMARK, Pending
from milstudio.media.raw import raw_time

#: Saved projects know their photos by the pixels at this size, so it must never change.
FINGERPRINT_SIDE = 256
THUMBNAIL_SIDE = FINGERPRINT_SIDE  # one decoding serves both
KEPT_SIDE = 896  # the side of the pictures that a model keeps, so that any feature set can analyse them
MOST_KEPT_PIXELS = 80_000_000  # for kept pictures that teach a detector, and so keep their objects' scale
MAX_PIXELS = 300_000_000
#: The decoders of these formats hold several copies of the pixels.
MAX_PIXELS_BY_FORMAT = {"WEBP": 64_000_000, "AVIF": 210_000_000, "HEIF": 210_000_000}
_BAND = 4_000_000  # pixels that are copied at a time
_GAP = 3.0  # shrink by whole factors down to this many times the wanted size, and resample the rest
_decoding = Budget(100_000_000)  # pixels held by all threads together


_BICUBIC = Image.Resampling.BICUBIC


@dataclass(frozen=True)
class Decoded:
    """A reduced photo and what its file says about it."""

    pixels: Pixels
    width: int  # of the upright original
    height: int
    fingerprint: str  # a hash of the stored pixels, which metadata leaves alone; see `fingerprint_parts`
    captured: str | None  # ISO 8601, in the camera's local time
    orientation: int  # the EXIF orientation that was applied
    remark: str = ""  # what of the file the picture leaves out


def read_photo(path: str | os.PathLike[str], max_side: int | None = 256) -> Pixels:
    """Read a photo as upright sRGB, shape (height, width, 3), no side longer than `max_side`.

    Small photos are not enlarged, and `max_side=None` keeps the full size. Transparent pixels
    show white. Raises `PhotoError`, with the reason, for a file that cannot be read.
    """
    if max_side is not None and max_side < 1:
        raise InputError(f"max_side must be at least 1, not {max_side}")
    return _read(Path(path), max_side, identify=False).pixels


def decode_photo(path: Path) -> Decoded:
    """Read a photo's thumbnail, along with its size, fingerprint and capture time."""
    return _read(path, FINGERPRINT_SIDE, identify=True)


def fingerprint_parts(fingerprint: str | None) -> list[str]:
    """Split a photo's fingerprint into its hashes, of which there is usually one.

    A turned HEIC or TIFF has two: that of its stored pixels, and then that of its upright pixels, by which
    older projects know it.
    """
    return fingerprint.split() if fingerprint else []


def _read(path: Path, max_side: int | None, *, identify: bool) -> Decoded:
    """Decode a photo, and turn any fault into `PhotoError`.

    Without `identify`, only the pixels and the size of the result can be relied on.
    """
    try:
        with path.open("rb") as file:
            head = file.read(16)
            try:
                if head.startswith(b"\xff\xd8") and ends_in_zeros(file):
                    raise OSError("truncated, or without its end marker")
                decoded = _decode_within_budget(open_image(file, path, max_side), path, max_side, identify)
            except OSError as error:
                if isinstance(error, PhotoError) or not head.startswith(b"\xff\xd8"):
                    raise
                decoded = _decode_within_budget(_with_ending(path, error), path, max_side, identify)
        if identify and not decoded.captured and (is_raw(path, head) or head.startswith(TIFF_STARTS)):
            with path.open("rb") as file:
                captured = (
                    raw_time(file, path) if is_raw(path, head) else capture_time(lambda: tiff_tags(file))
                )
            return replace(decoded, captured=captured)
        return decoded
    except PhotoError:
        raise
    except Exception as error:  # decoders raise nearly any type on damaged input
        raise PhotoError(str(path), failure_reason(error)) from error


def failure_reason(error: Exception) -> str:
    """Say in a few words why reading a file failed."""
    if isinstance(error, Image.DecompressionBombError):
        return "it has more pixels than Pillow's guard allows"
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, OSError) and error.errno:
        return system_reason(error)
    if "truncated" in str(error).lower():
        return "the file is cut short"
    return f"the file is damaged ({error})"


def encode_jpeg(pixels: Pixels, quality: int = 88, original: tuple[int, int] | None = None) -> bytes:
    """Encode pixels as a JPEG. The width and height of the `original` photo are kept as its comment."""
    buffer = io.BytesIO()
    comment = {"comment": "{}x{}".format(*original)} if original else {}
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, **comment)
    return buffer.getvalue()


def decode_jpeg(data: bytes, max_side: int) -> Pixels:
    """Unpack a picture made by `encode_jpeg`, with no side longer than `max_side`."""
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        size, large = _fitted(image.size, max_side), max(image.size) > KEPT_SIDE
        if large and (image.width * image.height > MOST_KEPT_PIXELS or not original_size(data)):
            raise ValueError("it is too large for a kept picture")
        if large:
            image.draft(None, size)
        with _decoding.share(image.width * image.height):
            return np.asarray(_shrunk(image.convert("RGB"), size))


def shrink(pixels: Pixels, max_side: int) -> Pixels:
    """Reduce pixels so that no side is longer than `max_side`, in the same way as `read_photo`."""
    image = Image.fromarray(pixels)
    return np.asarray(_shrunk(image, _fitted(image.size, max_side)))


def original_size(data: bytes) -> tuple[int, int] | None:
    """Return the `original` width and height that `encode_jpeg` noted in a JPEG, or None."""
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        found = re.fullmatch(rb"([1-9]\d{0,5})x([1-9]\d{0,5})", image.info.get("comment", b""))
    return (int(found[1]), int(found[2])) if found else None


def tune_pillow() -> None:
    """Silence Pillow's warnings about damaged metadata, and make it give freed memory back.

    This affects the whole process, so it is for the app's own. The Python API leaves Pillow as the host
    program has set it.
    """
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # about damaged metadata
    logging.getLogger("tifffile").disabled = logging.getLogger("PIL.TiffImagePlugin").disabled = True
    # The C library keeps freed blocks of up to 32 MB for the thread that had them, so every worker
    # would go on holding its largest photo. Larger blocks go back to the system.
    core = vars(Image)["core"]  # documented, but not among its typed exports
    core.set_block_size(max(core.get_block_size(), 64 << 20))


def _with_ending(path: Path, fault: OSError) -> Image.Image | Pending:
    """Open a JPEG that failed with `fault` anew, with an end marker. If it lacks pixels, raise `fault`.

    The check may decode it at full size, so it runs while no other thread decodes.
    """
    with path.open("rb") as file:
        _check_size(open_image(file, path), path)
    with _decoding.share(MAX_PIXELS):
        whole = with_end_marker(path.read_bytes())
    if whole is None:
        raise fault
    return open_image(io.BytesIO(whole), path)


def _check_size(image: Image.Image | Pending, path: Path) -> None:
    limit = MAX_PIXELS_BY_FORMAT.get(getattr(image, "format", ""), MAX_PIXELS)
    if image.size[0] * image.size[1] > limit:
        raise PhotoError(str(path), f"it is larger than the limit of {limit // 1_000_000} megapixels")


def _decode_within_budget(
    image: Image.Image | Pending, path: Path, max_side: int | None, identify: bool
) -> Decoded:
    """Decode an opened picture as soon as the budget of pixels that all threads share has room for it."""
    _check_size(image, path)
    if isinstance(image, Pending):
        with _decoding.share(image.memory // 4), contextlib.closing(image.decode()) as decoded:
            return _decode(decoded, decoded.size, max_side, identify)
    size = image.size
    if max_side is not None:
        image.draft(None, _fitted(size, max_side))
    # A JPEG is decoded at its reduced size, but a progressive one holds all its coefficients.
    held = size[0] * size[1] if image.info.get("progressive") else image.width * image.height
    # Closing frees the pixels before another thread takes the share.
    with (
        _decoding.share(held * (3 if image.format in MAX_PIXELS_BY_FORMAT else 1)),
        contextlib.closing(image),
    ):
        return _decode(image, size, max_side, identify)


def _decode(image: Image.Image, size: tuple[int, int], max_side: int | None, identify: bool) -> Decoded:
    """Load, shrink and turn an image, and convert it to sRGB. `size` is its size before any JPEG draft."""
    if image.format == "PNG":
        scale_clear_colour(image)
        image.load()  # its EXIF may follow the pixels, whose faults must not pass as EXIF's
    captured, applied = capture_time(image.getexif, image), image.info.get(APPLIED, 1)
    reserve_pixels(image)
    image.load()
    orientation = orientation_of(image)
    if image.format == "TIFF":
        size = image.size
    shown, frozen = grey_levels(image)
    small = _shrunk(image, size if max_side is None else _fitted(size, max_side), shown)
    fingerprint = ""
    if identify:
        fingerprint = _fingerprint(size, small if shown == frozen else _shrunk(image, small.size, frozen))
    if identify and applied != 1:
        stored = size[::-1] if applied >= 5 else size
        unturned = _shrunk(as_stored(image, applied), _fitted(stored, FINGERPRINT_SIDE), frozen)
        fingerprint = f"{_fingerprint(stored, unturned)} {fingerprint}"
    small = _to_srgb(small, image.info.get("icc_profile"))
    if orientation in TURNS:
        small = small.transpose(TURNS[orientation])
    size = image.info.get(FULL_SIZE, size)
    width, height = size[::-1] if 5 <= orientation <= 8 else size
    return Decoded(
        _as_array(small),
        width,
        height,
        fingerprint,
        captured,
        max(orientation, applied),
        image.info.get(REMARK, ""),
    )


def _as_array(image: Image.Image) -> Pixels:
    """Copy an RGB image into an array, shape (height, width, 3).

    It goes in strips, since Pillow would hand a large picture over by way of two further copies.
    """
    pixels, rows = np.empty((image.height, image.width, 3), np.uint8), max(1, _BAND // image.width)
    for top in range(0, image.height, rows):
        pixels[top : top + rows] = np.asarray(
            image.crop((0, top, image.width, min(top + rows, image.height)))
        )
    return pixels


def _fingerprint(size: tuple[int, int], small: Image.Image) -> str:
    return hashlib.sha256(repr(size).encode() + small.tobytes()).hexdigest()[:32]


def _shrunk(image: Image.Image, size: tuple[int, int], span: Levels | None = None) -> Image.Image:
    if is_plain(image):
        return image if size == image.size else image.resize(size, _BICUBIC, reducing_gap=_GAP)
    factor = max(1, int(min(image.width / size[0], image.height / size[1]) / _GAP))
    box = (0, 0, image.width / factor, image.height / factor)
    return make_plain(image, factor, span).resize(size, _BICUBIC, box, reducing_gap=_GAP)


def _fitted(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    scale = min(1.0, max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _srgb_transform(profile, image.mode) if profile else None
    if transform is not None:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")  # a copy of a large one takes much memory


@functools.lru_cache(maxsize=16)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Build the transform from an ICC profile to sRGB.

    A profile that is damaged or of another colour space gives None, and so is ignored, as in viewers.
    """
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        # Without its one-pixel cache a transform can be shared between threads.
        flags = ImageCms.Flags.NOCACHE
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags)
    except (OSError, ImageCms.PyCMSError):
        return None
