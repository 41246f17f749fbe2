"""The TIFFs of scientific cameras, through tifffile. Pillow misreads many of them, or refuses them."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

from milstudio.arrays import Array
from milstudio.errors import PhotoError
from milstudio.media.depth import levels, to_bytes
from milstudio.media.orientation import APPLIED, TURNS
from milstudio.media.pending import REMARK, Pending
from milstudio.media.tiff_pages import MOST_CHANNELS, Pages, choose_pages

MOST_TIFF_BYTES = 2 << 30
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_PREMULTIPLIED, _ALPHA = 1, 2
# As ImageJ colours channels: red, green, blue, grey, cyan, magenta and yellow.
_CHANNELS = ((0,), (1,), (2,), (0, 1, 2), (1, 2), (0, 2), (0, 1))
_NO_DATA_TAG, _USUAL_NO_DATA = 42113, -9999  # as GDAL marks the pixels outside a map
_PILLOWS_COMPRESSIONS = frozenset([*range(1, 9), 32771, 32773, 32809, 32946])
_BAND_ROWS = 256


def open_tiff(file: BinaryIO, path: Path, by_pillow: Image.Image | None) -> Image.Image | Pending | None:
    """Return a `Pending` that decodes a TIFF with tifffile, or else the image that was opened `by_pillow`.

    Pillow knows more about 8-bit pictures, palettes and CMYK, so it keeps those that it has opened. It also
    keeps a file that tifffile cannot parse, so the result is None if both have failed.
    """
    import tifffile

    file.seek(0)
    try:
        tiff = tifffile.TiffFile(file, name="photo.tif", _multifile=False)
        pages = choose_pages(tiff)
    except Exception:  # Pillow may still read it, or else says what is wrong
        return by_pillow
    page, unsupported = (
        pages.main,
        PhotoError(str(path), f"this kind of TIFF ({_kind(pages.main)}) is not supported"),
    )
    ours = (
        page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB) and page.dtype and page.dtype.kind != "c"
    )
    usual = page.bitspersample <= 8 and page.sampleformat == 1 and page.planarconfig == 1 and not pages.stack
    in_line = len(page.treeindex) == 1  # Pillow does not reach a page's own subpages
    if by_pillow and in_line and (not ours or (usual and page.compression in _PILLOWS_COMPRESSIONS)):
        by_pillow.seek(page.treeindex[0])
        by_pillow.info[REMARK] = pages.remark
        return by_pillow
    if not ours:
        raise unsupported
    stack = pages.stack or [[0]]
    if page.nbytes * len(stack) * len(stack[0]) > MOST_TIFF_BYTES:
        raise PhotoError(str(path), f"it unpacks to more than the limit of {MOST_TIFF_BYTES >> 30} GB")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise unsupported
    size, held = (page.imagewidth, page.imagelength), len(stack) + 3 * (len(stack[0]) > 1)
    return Pending(size, page.nbytes * held + 7 * size[0] * size[1], lambda: _decode(tiff, pages))


def _kind(page: Any) -> str:
    colours, compression = (getattr(value, "name", value) for value in (page.photometric, page.compression))
    return f"{colours}, {page.bitspersample} bits, compression {compression}".lower()


def _projection(tiff: Any, slices: list[int]) -> Array:
    """Merge the slices of a z-stack into one picture, by the brightest value of each pixel.

    The darkest value is taken if that shows more contrast, as on a light ground.
    """
    first = tiff.asarray(key=slices[0], series=0, maxworkers=1)
    if len(slices) == 1:
        return first
    low, high = first.copy(), first.copy()
    for number in slices[1:]:
        values = tiff.asarray(key=number, series=0, maxworkers=1)
        np.fmin(low, values, out=low)
        np.fmax(high, values, out=high)
    return max(high, low, key=lambda values: float(np.nanstd(values[::4, ::4], dtype=float)))


def _decode(tiff: Any, pages: Pages) -> Image.Image:
    page = pages.main
    read = (
        [_projection(tiff, slices) for slices in pages.stack] if pages.stack else [page.asarray(maxworkers=1)]
    )
    planes = [
        plane[..., sample]
        for values in read
        for plane in values.reshape(page.shaped)[:, 0]  # planes, rows, columns, interleaved
        for sample in range(plane.shape[-1])
    ]
    shown = (3 if page.photometric == _RGB else MOST_CHANNELS) + any(map(bool, page.extrasamples))
    remark = pages.remark or "only the first bands are used" * (len(planes) > shown)
    image = _picture(page, planes)
    image.info["icc_profile"] = page.tags.valueof(ExifTags.Base.InterColorProfile)
    orientation = page.tags.valueof(ExifTags.Base.Orientation)
    if orientation in TURNS:  # as Pillow hands over the TIFFs that it reads
        image = image.transpose(TURNS[orientation])
        image.info[APPLIED] = int(orientation)
    image.info[REMARK] = remark
    return image


def _picture(page: Any, planes: list[Array]) -> Image.Image:
    """Make one image of a page's planes, each (height, width), which are its colours, channels or alpha."""
    colours = 3 if page.photometric == _RGB else 1
    extra = next((kind for kind in page.extrasamples if kind in (_PREMULTIPLIED, _ALPHA)), None)
    alpha = planes.pop(page.extrasamples.index(extra) - len(page.extrasamples)) if extra else None
    if page.bitspersample > 8:
        for plane in planes:
            _fill_gaps(plane, page.nodata if _NO_DATA_TAG in page.tags else _USUAL_NO_DATA, alpha)
    if len(planes) == 1 and alpha is None and page.photometric == _BLACK_IS_ZERO:
        if planes[0].dtype in (np.uint16, np.float32):
            return Image.fromarray(planes[0])  # scaled like the deep grey of other formats
        if planes[0].dtype in (np.int16, np.int32):
            return Image.fromarray(planes[0].astype(np.int32, copy=False))
    if colours == 3:
        image = Image.merge("RGB", [Image.fromarray(plane) for plane in _scaled(planes[:3])])
    elif len(planes) == 1:
        (grey,) = _scaled(planes)
        image = Image.fromarray(255 - grey if page.photometric == _WHITE_IS_ZERO else grey)
    else:
        image = _composite(planes)
    if alpha is None:
        return image
    opaque = 1 if alpha.dtype.kind == "f" else 2**page.bitspersample - 1
    bands = [*image.convert("RGB").split(), Image.fromarray(_in_bands(alpha, (0, opaque)))]
    return Image.merge("RGBa" if extra == _PREMULTIPLIED else "RGBA", bands).convert("RGBA")


def _fill_gaps(plane: Array, no_data: float, alpha: Array | None) -> None:
    """Set the pixels without data to the least measured value, so that they do not decide the levels."""
    gaps = plane == no_data if alpha is None else (plane == no_data) | (alpha == 0)
    if gaps.any() and not gaps.all():
        plane[gaps] = np.fmin.reduce(plane, None, where=~gaps, initial=plane.flat[gaps.argmin()])


def _composite(planes: list[Array]) -> Image.Image:
    """Overlay channels as one RGB image, each in a colour of its own.

    Each also has its own black and white levels, since dyes differ in brightness.
    """
    colours = np.zeros((*planes[0].shape, 3), np.uint8)
    for plane, shown_in in zip(planes, _CHANNELS, strict=False):
        (grey,) = _scaled([plane])
        for colour in shown_in:
            np.maximum(colours[..., colour], grey, out=colours[..., colour])
    return Image.fromarray(colours)


def _scaled(planes: list[Array]) -> list[Array]:
    """Scale planes to 8 bits, all by the same black and white levels."""
    if planes[0].dtype == np.uint8:
        return planes
    span = levels(lambda: (p[top : top + _BAND_ROWS] for p in planes for top in range(0, len(p), _BAND_ROWS)))
    return [_in_bands(plane, span) for plane in planes]


def _in_bands(plane: Array, span: tuple[float, float]) -> Array:
    """Scale a plane to 8 bits like `to_bytes`, but strip by strip, which takes less memory."""
    if plane.dtype == np.uint16 and span == (0, 65535):  # as Pillow does it, whose fingerprints projects hold
        return (plane >> 8).astype(np.uint8)
    return np.concatenate(
        [to_bytes(plane[top : top + _BAND_ROWS], span) for top in range(0, len(plane), _BAND_ROWS)]
    )
