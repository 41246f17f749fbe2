"""Ways to make an animal visible: brighter, set against its burst, or enlarged."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFilter

from milstudio.arrays import Array, Floats, Pixels

_MIDDLE = 0.3  # the grey that a dark photo's median is raised to
_LEAST_GAMMA = 0.5  # any lower shows only noise
_NOISE = 10  # levels: a smaller difference between frames is never bright
_DIMMED = 0.22  # the brightness that is left to what has not changed
_HIGHLIGHT = np.array([255, 200, 40], np.float32)
_CONTEXT = 1.3  # a close-up's side, as a multiple of its object's
_MOST_ENLARGED = 5
_CLOSE_UP = (256, 180)
_LINE, _SHADE = (255, 222, 89), 0.34


def brightened(pixels: Pixels) -> Pixels:
    """Lift the shadows of a dark photo. A bright one stays as it is."""
    step = max(1, min(pixels.shape[:2]) // 64)
    black, median = np.quantile(pixels[::step, ::step].mean(axis=2), (0.02, 0.4)) / 255
    if median >= _MIDDLE:
        return pixels
    black = min(black, median / 2)
    gamma = max(np.log(_MIDDLE) / np.log(max((median - black) / (1 - black), 1e-3)), _LEAST_GAMMA)
    levels = np.clip((np.arange(256) / 255 - black) / (1 - black), 0, 1) ** gamma
    return np.asarray(Image.fromarray(pixels).point(np.round(255 * levels).astype(int).tolist() * 3))


def difference(pixels: Pixels, others: Sequence[Pixels]) -> Pixels:
    """Return the photo dimmed, and lit where it differs from the median of its burst's `others`."""
    size = pixels.shape[1], pixels.shape[0]
    frame = _smooth_grey(pixels, size)
    frames = [_smooth_grey(other, size) for other in others]
    # The exposure may change from frame to frame.
    usual = np.median([other * (np.median(frame) + 1) / (np.median(other) + 1) for other in frames], axis=0)
    change = np.abs(frame - usual)
    floor = 3 * np.median(change)
    lit = np.clip((change - floor) / max(np.quantile(change, 0.9995) - floor, _NOISE), 0, 1)[..., None]
    picture = brightened(pixels).astype(np.float32)
    return ((1 - lit) * _DIMMED * picture + lit * (picture + _HIGHLIGHT) / 2).astype(np.uint8)


def close_up(pixels: Pixels, box: tuple[float, float, float, float]) -> Pixels:
    """A thumbnail of a box (left, top, width and height, as fractions) and a little around it."""
    whole = np.array(pixels.shape[1::-1])
    middle, size = (np.add(box[:2], np.divide(box[2:], 2))) * whole, np.multiply(box[2:], whole)
    shape = np.divide(_CLOSE_UP, _CLOSE_UP[0])
    size = np.minimum(max(_CONTEXT * (size / shape).max(), whole.max() / _MOST_ENLARGED) * shape, whole)
    corner = np.clip(middle - size / 2, 0, whole - size)
    shown = np.maximum(size * _CLOSE_UP[0] // size.max(), 1).astype(int).tolist()
    crop = (*corner.tolist(), *np.minimum(corner + size, whole).tolist())
    return np.asarray(Image.fromarray(pixels).resize(shown, Image.Resampling.BICUBIC, crop))


def _smooth_grey(pixels: Pixels, size: tuple[int, int]) -> Floats:
    grey = Image.fromarray(pixels).convert("L").resize(size)
    return np.asarray(grey.filter(ImageFilter.GaussianBlur(max(size) / 400)), np.float32)


def spotlight(values: Array) -> Array:
    """Turn an 8-bit saliency map, (height, width), into an RGBA overlay, (height, width, 4).

    The overlay draws a line around what is above half, and shades the rest.
    """
    import cv2

    inside = cv2.GaussianBlur((values > 127).astype(np.float32), (0, 0), max(values.shape) / 350 + 0.5)
    line = np.clip(2.2 - 5 * np.abs(inside - 0.5), 0, 1) * (np.abs(inside - 0.5) < 0.44)
    shade = _SHADE * (1 - inside) * (1 - np.minimum(values / 255, 0.5))
    return np.dstack([line[..., None] * _LINE, 255 * np.maximum(line, shade)]).astype(np.uint8)
