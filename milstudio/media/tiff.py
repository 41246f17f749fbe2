"""The TIFFs of scientific cameras, through tifffile. Pillow misreads many of them, or refuses them."""

import contextlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

from milstudio.arrays import Array
from milstudio.errors import PhotoError
from milstudio.media.depth import levels, to_bytes
from milstudio.media.orientation import APPLIED, TURNS
from milstudio.media.pending import Pending

MOST_TIFF_BYTES = 2 << 30
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_PREMULTIPLIED, _ALPHA = 1, 2
# As ImageJ colours channels: red, green, blue, grey, cyan, magenta and yellow.
_CHANNELS = ((0,), (1,), (2,), (0, 1, 2), (1, 2), (0, 2), (0, 1))
_MOST_UNNAMED_CHANNELS = 4
_BAND_ROWS = 256


def open_tiff(file: BinaryIO, path: Path, *, pillow_can: bool) -> Pending | None:
    """None leaves the file to Pillow, which knows more about 8-bit pictures, palettes and CMYK."""
    import tifffile

    file.seek(0)
    try:
        tiff = tifffile.TiffFile(file, name="photo.tif", _multifile=False)
        page = tiff.pages.first
    except Exception:  # Pillow may still read it, or else says what is wrong
        return None
    usual = page.bitspersample <= 8 and page.sampleformat == 1
    if (
        page.photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB)
        or page.dtype is None
        or page.dtype.kind == "c"
    ):
        if pillow_can:
            return None
        raise PhotoError(str(path), f"this kind of TIFF ({_kind(page)}) is not supported")
    pages = [0]
    if page.samplesperpixel == 1 and (tiff.is_imagej or tiff.is_ome or tiff.is_shaped or not usual):
        with contextlib.suppress(Exception):  # a description that does not fit the pages
            pages = _channel_pages(tiff.series[0], deep=not usual)
    if usual and pillow_can and len(pages) == 1 and page.planarconfig == 1:
        return None
    memory = page.nbytes * len(pages)
    if memory > MOST_TIFF_BYTES:
        raise PhotoError(str(path), f"it unpacks to more than the limit of {MOST_TIFF_BYTES >> 30} GB")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise PhotoError(str(path), f"this kind of TIFF ({_kind(page)}) is not supported")
    size = page.imagewidth, page.imagelength
    return Pending(size, memory + 7 * size[0] * size[1], lambda: _decode(tiff, pages))


def _kind(page: Any) -> str:
    colours, compression = (getattr(value, "name", value) for value in (page.photometric, page.compression))
    return f"{colours}, {page.bitspersample} bits, compression {compression}".lower()


def _channel_pages(series: Any, *, deep: bool) -> list[int]:
    """Of the first time and depth. A few deep grey pages with no name for their axis are channels too."""
    axes, shape = series.axes[:-2], series.shape[:-2]
    if "C" in axes:
        step = int(np.prod(shape[axes.index("C") + 1 :]))
        return [step * channel for channel in range(min(shape[axes.index("C")], len(_CHANNELS)))]
    unnamed = deep and axes in ("I", "Q") and shape[0] <= _MOST_UNNAMED_CHANNELS
    return list(range(shape[0] if unnamed else 1))


def _decode(tiff: Any, pages: list[int]) -> Image.Image:
    page = tiff.pages.first
    if len(pages) > 1:
        planes = list(tiff.asarray(key=pages, series=0, maxworkers=1).reshape(len(pages), *page.shape))
    else:
        samples = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # planes, rows, columns, interleaved
        planes = [plane[..., sample] for plane in samples for sample in range(plane.shape[-1])]
    image = _picture(page, planes)
    image.info["icc_profile"] = page.tags.valueof(ExifTags.Base.InterColorProfile)
    orientation = page.tags.valueof(ExifTags.Base.Orientation)
    if orientation in TURNS:  # as Pillow hands over the TIFFs that it reads
        image = image.transpose(TURNS[orientation])
        image.info[APPLIED] = int(orientation)
    return image


def _picture(page: Any, planes: list[Array]) -> Image.Image:
    colours = 3 if page.photometric == _RGB else 1
    extra = page.extrasamples[0] if page.extrasamples and len(planes) == colours + 1 else None
    alpha = planes.pop() if extra in (_PREMULTIPLIED, _ALPHA) else None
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


def _composite(planes: list[Array]) -> Image.Image:
    """Each channel has a colour and, since dyes differ in brightness, levels of its own."""
    colours = np.zeros((*planes[0].shape, 3), np.uint8)
    for plane, shown_in in zip(planes, _CHANNELS, strict=False):
        (grey,) = _scaled([plane])
        for colour in shown_in:
            np.maximum(colours[..., colour], grey, out=colours[..., colour])
    return Image.fromarray(colours)


def _scaled(planes: list[Array]) -> list[Array]:
    """To 8 bits, all by the same levels."""
    if planes[0].dtype == np.uint8:
        return planes
    span = levels(lambda: (p[top : top + _BAND_ROWS] for p in planes for top in range(0, len(p), _BAND_ROWS)))
    return [_in_bands(plane, span) for plane in planes]


def _in_bands(plane: Array, span: tuple[float, float]) -> Array:
    if plane.dtype == np.uint16 and span == (0, 65535):  # as Pillow does it, whose fingerprints projects hold
        return (plane >> 8).astype(np.uint8)
    return np.concatenate(
        [to_bytes(plane[top : top + _BAND_ROWS], span) for top in range(0, len(plane), _BAND_ROWS)]
    )
