"""Bring a decoded image of any mode to 8 bits without transparency, in little extra memory."""

import functools
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from PIL import Image

from milstudio.arrays import Array

Levels = tuple[float, float]  # black and white
_BAND_PIXELS = 1 << 21
_WHITES = (1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0)
_NO_DATA = 1e30  # beyond it, a float marks a missing value


def is_plain(image: Image.Image) -> bool:
    """Return whether an image is opaque L, RGB or CMYK, which resizing and colour management both handle."""
    return image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data


def grey_levels(image: Image.Image) -> tuple[Levels | None, Levels | None]:
    """Return two pairs of black and white levels for a grey image of more than 8 bits, or else two Nones.

    The first pair is for showing the image. The second is for its fingerprint, and must never change.
    """
    if not image.mode.startswith(("I", "F")):
        return None, None
    top = max(float(np.nan_to_num(np.asarray(band), posinf=0.0).max()) for _, band in _bands(image))
    shown = levels(lambda: (np.asarray(band) for _, band in _bands(image)))
    return shown, (0.0, _depth_in_use(top)) if top > 0 else shown


def levels(bands: Callable[[], Iterable[Array]]) -> Levels:
    """Return the values to show as black and as white. Each call of `bands` gives the picture in strips.

    Sensors store 10, 12 or 14 bits in a 16-bit file, often use only a part of those, and have hot pixels.
    """
    low, high, least, most = np.inf, -np.inf, np.inf, -np.inf
    for values in map(_measured, bands()):
        least, most = (
            np.fmin(least, np.fmin.reduce(values, None)),
            np.fmax(most, np.fmax.reduce(values, None)),
        )
        # A value counts if a block of 2 by 2 pixels reaches it.
        blocks = [values[:-1, :-1], values[1:, :-1], values[:-1, 1:], values[1:, 1:]]
        low = np.fmin.reduce(functools.reduce(np.maximum, blocks), None, initial=low)
        high = np.fmax.reduce(functools.reduce(np.minimum, blocks), None, initial=high)
    if not low < high:  # too small, or nothing but specks
        low, high = least, most
    if not low < high:
        return 0.0, _depth_in_use(float(most))
    reach = (high - low) / 2  # fine detail goes a little beyond the blocks
    low, high = float(least if least > low - reach else low), float(most if most < high + reach else high)
    white = _depth_in_use(high)
    if low < -0.05 * high or low > 0.8 * high:  # signed values, or an offset such as a thermal camera's
        return low, high
    well_exposed = high >= white * (0.25 if white in (1.0, 65535.0) else 0.9)
    return 0.0, white if well_exposed else high


def to_bytes(band: Array, span: Levels) -> Array:
    """Scale values to 8 bits, so that the ends of `span` become 0 and 255. NaN becomes black."""
    black, white = span
    values = np.nan_to_num(band.astype(np.float32), nan=black, posinf=white)
    return ((np.clip(values, black, white) - black) * (255 / (white - black)) + 0.5).astype(np.uint8)


def make_plain(image: Image.Image, factor: int, span: Levels | None) -> Image.Image:
    """Convert an image to opaque L or RGB and shrink it by a whole `factor`, without a full-size copy.

    `span` has the levels of a grey image of more than 8 bits. Transparent pixels become white.
    """
    mode = "L" if span or image.mode in ("1", "L", "LA") else "RGB"
    plain = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    for top, band in _bands(image, factor):
        converted = _scaled(band, span) if span else _on_white(band, mode)
        plain.paste(converted.reduce(factor), (0, top // factor))
    return plain


def scale_clear_colour(png: Image.Image) -> None:
    """Scale a PNG's transparent colour to 8 bits, as Pillow does only for the pixels. Call before `load`."""
    clear, tiles = png.info.get("transparency"), getattr(png, "tile", [])
    stored = tiles[0].args if tiles else None
    if stored == "RGB;16B" and isinstance(clear, tuple):
        png.info["transparency"] = tuple(value >> 8 for value in clear)
    elif isinstance(clear, int) and (top := {"L;2": 3, "L;4": 15}.get(str(stored))) and clear <= top:
        png.info["transparency"] = clear * 255 // top


def _bands(image: Image.Image, multiple: int = 1) -> Iterator[tuple[int, Image.Image]]:
    """Yield an image in horizontal strips, each with its top row. They start at multiples of `multiple`."""
    rows = multiple * max(1, _BAND_PIXELS // (image.width * multiple))
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def _on_white(band: Image.Image, mode: str) -> Image.Image:
    if not band.has_transparency_data:
        return band.convert(mode)
    with_alpha, flat = band.convert("RGBA"), Image.new("RGB", band.size, "white")
    flat.paste(with_alpha, mask=with_alpha)
    return flat.convert(mode)


def _depth_in_use(top: float) -> float:
    """Return the white of the smallest common bit depth that holds `top`, or `top` itself if none does."""
    return next((white for white in _WHITES if top <= white), top)


def _measured(band: Array) -> Array:
    """Return the values as floats, with NaN in place of those that mark missing data."""
    values = band.astype(np.float32)
    values[np.abs(values) > _NO_DATA] = np.nan
    return values


def _scaled(band: Image.Image, span: Levels) -> Image.Image:
    values = np.asarray(band)
    grey = to_bytes(values, span)
    if isinstance(clear := band.info.get("transparency"), int):
        grey[values == clear] = 255
    return Image.fromarray(grey)
