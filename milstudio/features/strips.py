"""Find the strips that cameras print along the top and the bottom of a photo.

A strip needs print, so a plain sky or floor is none. The print lies on a bar of one colour, or on a
translucent bar, or stands out as a line of its own, as it does where a black bar meets the night.
Lengths are in pixels of a picture of `MAP_SIDE`, and levels are of 255. `benchmarks/strips.py` measures it.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from milstudio.arrays import Array, Floats, Pixels

_DEEPEST = 0.18  # the share of the height that is searched for a strip, from each border
_LEAST_SIZE = 48, 96  # no print shows in a smaller picture
_STEP = 4  # percent. Cameras whose strips differ a little are cut alike, or the cut would tell them apart.
_LEAST_BOTTOM = 8  # percent that a bottom strip is cut at least: makers' logos rise above a thin bar

_LEAST_INK = 16  # how far a stroke stands out from both its sides
_WIDEST_STROKE = 4
_RUN = 64  # the length over which strokes are counted
_FEWEST_STROKES = 7  # in one run, for a row of a bar to hold print
_BOLD = 80  # the ink from which strokes are bold
_FADED = 0.2  # print has ended in a row with at most this share of the fullest row's strokes

_TOLERANCES = (2, 5, 12)  # of a bar's colour: from a clean bar at night to a much compressed one
_LEAST_CLEAR = 0.12  # the share of a bar's columns that hold no print
_LEAST_EDGE = 0.7  # the share of those in which the scene begins at the same row
_LEAST_SHADED = 0.8  # the share of columns that step the same way at a translucent bar's edge
_LEAST_SHADE = 3
_LOGO_TOLERANCE = 40

_LINE_HEIGHTS = range(3, 13)
_LINE_REACH = 0.1  # of the height: how far from the border a line without a bar may end


class _Line(NamedTuple):
    """The thresholds that a line of strokes must reach to pass for print."""

    strokes: float  # the fewest in a run
    ink: float  # their least mean strength
    contrast: float  # how many times more ink it must have than the rows on either side


_ON_SHADE = _Line(8, 30, 3.0)
_BARE = _Line(10, 50, 5.0)


def find_strips(pixels: Pixels) -> tuple[int, int]:
    """Return the percentages of the height to ignore at the top and at the bottom, each 0 without a strip."""
    height, width = pixels.shape[:2]
    if height < _LEAST_SIZE[0] or width < _LEAST_SIZE[1]:
        return 0, 0
    rows = round(_DEEPEST * height) + 3
    depths = (_depth(np.ascontiguousarray(side[:rows]), height) for side in (pixels, pixels[::-1]))
    top, bottom = (_STEP * math.ceil(100 * depth / height / _STEP) for depth in depths)
    return top, bottom and max(bottom, _LEAST_BOTTOM)


def _depth(band: Pixels, height: int) -> int:
    """Count the rows that a strip takes up in a band whose first row is the photo's border, or return 0."""
    grey = cv2.cvtColor(band, cv2.COLOR_RGB2GRAY).astype(np.float32)
    inks = _ink(grey), _ink(-grey)  # light print, and dark
    if bar := _solid_bar(band, grey, inks):
        return _with_logo(band, bar) + 1
    if (bar := _shaded_bar(grey)) and any(_line_end(ink[: bar + 1], _ON_SHADE) for ink in inks):
        return _with_logo(band, bar) + 1
    return max(_line_end(ink[: round(_LINE_REACH * height) + 3], _BARE) for ink in inks)


def _ink(grey: Floats) -> Array:
    """Measure how much lighter each pixel is than what lies to its left and right, as a thin stroke is."""
    return cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((1, _WIDEST_STROKE + 1), np.uint8))


def _strokes(ink: Floats) -> Array:
    """Return a plane with 1 in the middle of each stroke that a row crosses, and 0 elsewhere."""
    middle = ink[:, 1:-1]
    peaks = (middle > np.maximum(ink[:, :-2], _LEAST_INK)) & (middle >= ink[:, 2:])
    return np.pad(peaks, ((0, 0), (1, 1))).astype(np.float32)


def _in_runs(values: Floats) -> Array:
    """Sum the values over the `_RUN` pixels of the row around each pixel."""
    return cv2.boxFilter(values, -1, (_RUN, 1), normalize=False, borderType=cv2.BORDER_CONSTANT)


def _solid_bar(band: Pixels, grey: Floats, inks: tuple[Floats, Floats]) -> int:
    """Return the height of a printed bar of one colour, or 0 if there is none.

    Between its words, such a bar keeps the border's colour up to one row, and there the scene begins.
    """
    flat = np.abs(np.diff(grey[:3], axis=1)) <= _TOLERANCES[0]
    if not flat.any():
        return 0
    lighter = grey - np.median(grey[:3, 1:][flat])
    light, dark = np.minimum(inks[0], lighter), np.minimum(inks[1], -lighter)
    strokes = np.maximum(_in_runs(_strokes(light)), _in_runs(_strokes(dark)))
    printed = np.flatnonzero(np.minimum(strokes[1:], strokes[:-1]).max(axis=1) >= _FEWEST_STROKES)
    if not len(printed):
        return 0
    apart = np.abs(lighter)
    tinted = np.abs(band - np.median(band[:3, 1:][flat], axis=0)).max(axis=2) / 3  # JPEG smears colours
    beyond, worst = np.maximum(apart, tinted), np.maximum.accumulate(apart)
    for row in range(max(printed[0] + 2, 3), len(grey) - 2):
        for tolerance in _TOLERANCES:
            clear = np.flatnonzero(worst[row - 1] <= tolerance)
            if (
                len(clear) >= _LEAST_CLEAR * grey.shape[1]
                and np.ptp(clear) >= grey.shape[1] / 2
                and (beyond[row + 1, clear] > 2 * tolerance).mean() >= _LEAST_EDGE
                and (apart[:row] <= 2 * tolerance + 6).mean() > 0.5
                and _is_lettering(np.maximum(light, dark)[: row + 2])
            ):
                return row + 1
    return 0


def _is_lettering(ink: Floats) -> bool:
    """Tell whether ink is print, which is bold or ends before its bar does.

    Twigs against the sky and grain on a floor do neither.
    """
    strokes = _strokes(ink) > 0
    counts, strengths = strokes.sum(axis=1), ink[:-2][strokes[:-2]]
    fullest = counts[:-2].argmax()
    ends = counts[fullest + 1 :].min() <= _FADED * counts[fullest]
    return bool(len(strengths) and (ends or np.percentile(strengths, 75) >= _BOLD))


def _shaded_bar(grey: Floats) -> int:
    """Return the height of a translucent bar, or 0 if there is none.

    Such a bar ends in a step of brightness that goes the same way across the whole width.
    """
    steps = (grey[2:] - grey[:-2])[4:]
    shares = np.maximum((steps > _LEAST_SHADE).mean(axis=1), (steps < -_LEAST_SHADE).mean(axis=1))
    return int(shares.argmax()) + 6 if shares.max() >= _LEAST_SHADED else 0


def _with_logo(band: Pixels, bar: int) -> int:
    """Return a bar's height with its logo, a block of one colour that rises by less than that height."""
    alike = np.abs(band[bar : 2 * bar].astype(np.int16) - band[bar - 3]).max(axis=2) < _LOGO_TOLERANCE
    row = band[bar - 3].astype(np.int16)
    coloured = np.abs(row - np.median(row, axis=0)).max(axis=1) > 2 * _LOGO_TOLERANCE
    heights = np.minimum.accumulate(alike).sum(axis=0) * coloured
    risen = np.lib.stride_tricks.sliding_window_view(heights, 2 * _WIDEST_STROKE).min(axis=1)
    return bar + int(risen[risen < len(alike)].max(initial=0))  # what rises further is the scene


def _line_end(ink: Floats, line: _Line) -> int:
    """Return the row after the innermost line of print, or 0 if there is none.

    A line of print has many strokes in a few rows, and little ink beside them.
    """
    peaks = _strokes(ink)
    amount, strokes, strength = _in_runs(ink), _in_runs(peaks), _in_runs(peaks * ink)
    if strokes.max() < line.strokes:
        return 0
    totals = np.pad(np.cumsum([amount, strokes, strength], axis=1), ((0, 0), (1, 0), (0, 0)))
    before, end = np.pad(amount, ((2, 0), (0, 0))), 0  # a row on each side is left for blur
    for height in _LINE_HEIGHTS:
        if (places := len(ink) - height - 1) > 0:
            inside, count, strong = (totals[:, height : height + places] - totals[:, :places]) / height
            beside = np.maximum(before[:places], amount[height + 1 :]) + _RUN
            found = (count >= line.strokes) & (strong >= line.ink * count) & (inside > line.contrast * beside)
            end = max(end, int(np.flatnonzero(found.any(axis=1)).max(initial=-height - 2)) + height + 2)
    return end
