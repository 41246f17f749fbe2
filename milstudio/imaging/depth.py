"""Bring a decoded image of any mode to 8 bits without transparency, in little extra memory."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

_BAND_PIXELS = 1 << 21
_WHITES = (1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0)


def is_plain(image: Image.Image) -> bool:
    """Whether it is opaque L, RGB or CMYK, the modes that resizing and colour management both handle."""
    return image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data


def make_plain(image: Image.Image, factor: int = 1) -> Image.Image:
    """Convert and shrink by a whole `factor`, band by band, so that no full-size copy is made."""
    white = _white(image) if image.mode.startswith(("I", "F")) else None
    mode = "L" if white or image.mode in ("1", "L", "LA") else "RGB"
    plain = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    for top, band in _bands(image, factor):
        converted = _scaled(band, white) if white else _on_white(band, mode)
        plain.paste(converted.reduce(factor), (0, top // factor))
    return plain


def scale_clear_colour(png: Image.Image) -> None:
    """Pillow scales a PNG's pixels to 8 bits, but not its transparent colour. Call it before `load`."""
    clear, tiles = png.info.get("transparency"), getattr(png, "tile", [])
    stored = tiles[0].args if tiles else None
    if stored == "RGB;16B" and isinstance(clear, tuple):
        png.info["transparency"] = tuple(value >> 8 for value in clear)
    elif isinstance(clear, int) and (top := {"L;2": 3, "L;4": 15}.get(str(stored))) and clear <= top:
        png.info["transparency"] = clear * 255 // top


def _bands(image: Image.Image, multiple: int = 1) -> Iterator[tuple[int, Image.Image]]:
    rows = multiple * max(1, _BAND_PIXELS // (image.width * multiple))
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def _on_white(band: Image.Image, mode: str) -> Image.Image:
    if not band.has_transparency_data:
        return band.convert(mode)
    with_alpha, flat = band.convert("RGBA"), Image.new("RGB", band.size, "white")
    flat.paste(with_alpha, mask=with_alpha)
    return flat.convert(mode)


def _white(image: Image.Image) -> float:
    """Go by the bit depth in use: sensors store 10, 12 or 14 bits in a 16-bit file."""
    top = max(float(np.nan_to_num(np.asarray(band), posinf=0.0).max()) for _, band in _bands(image))
    return next((white for white in _WHITES if top <= white), top)


def _scaled(band: Image.Image, white: float) -> Image.Image:
    values = np.nan_to_num(np.asarray(band, np.float32), posinf=white)
    grey = (np.clip(values, 0, white) * (255 / white) + 0.5).astype(np.uint8)
    if isinstance(clear := band.info.get("transparency"), int):
        grey[values == clear] = 255
    return Image.fromarray(grey)
