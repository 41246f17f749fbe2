"""Cut one photo into regions and describe them."""

import cv2
import numpy as np

from milstudio import features
from milstudio.arrays import Floats, Pixels, unit_length
from milstudio.features.description import Embed, Request
from milstudio.features.regions import OUTSIDE, SKETCH_SIDE, Analysis, Cells, Parts, Regions
from milstudio.features.sets import MAP_SIDE, NO_MARGIN, FeatureSettings, Margin
from milstudio.features.strips import find_strips


def analyse(picture: Pixels, settings: FeatureSettings, network: Embed | None = None) -> Analysis:
    """Cut a photo into regions and parts and describe them, in the compact form in which they are stored.

    The picture must have been read at its feature set's `side`. A set that has weights needs its `network`.
    """
    pixels = _fitted(picture)
    margin = margin_of(pixels, settings)
    inside = without_margin(pixels, margin)
    request = Request(without_margin(picture, margin), inside, settings.regions, network)
    found = settings.feature_set.describe(request)
    part_map = np.full(pixels.shape[:2], OUTSIDE, np.uint8)
    part_map[_window(pixels, margin)] = found.segments.part_map
    steps = (np.abs(found.parts).max(axis=1) / 127).astype(np.float32)
    codes = np.round(found.parts / steps[:, None]).astype(np.int8)
    arrays = found.regions, found.whole, found.importance / found.importance.max(), found.objectness
    # With the strips, which may not be found in a small or turned copy.
    sketched = sketch_of(inside if settings.margin else pixels)
    regions, whole, importance, objectness, sketch, *views = (
        array.astype(np.float16) for array in (*arrays, sketched, *found.views)
    )
    return Analysis(
        Regions(regions, whole, importance, objectness, sketch, tuple(views), found.cells),
        Parts(part_map, found.segments.region_of.astype(np.uint8), codes, steps, found.superpixels),
    )


def cells_of(picture: Pixels, settings: FeatureSettings, network: Embed) -> Cells:
    """Compute only the cells that `analyse` would find, without the work of cutting regions."""
    kind, inside = settings.feature_set, without_margin(picture, margin_of(picture, settings))
    return features.token_cells(network(inside, kind.patches), kind.cells)


def margin_of(picture: Pixels, settings: FeatureSettings) -> Margin:
    """Return what is ignored of a photo: the margin that is set, else the strips that are printed on it."""
    return settings.margin or (*find_strips(_fitted(picture)), 0, 0)


def is_uncut(picture: Pixels, settings: FeatureSettings) -> bool:
    """Tell whether all of a photo is analysed, with no margin and no printed strip ignored."""
    return margin_of(picture, settings) == NO_MARGIN


def without_margin(picture: Pixels, margin: Margin) -> Pixels:
    return np.ascontiguousarray(picture[_window(picture, margin)])


def _fitted(picture: Pixels) -> Pixels:
    """Shrink a picture to the size of the maps, unless it is no larger."""
    scale = MAP_SIDE / max(picture.shape[:2])
    if scale >= 1:
        return picture
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.uint8, copy=False)


def _window(pixels: Pixels, margin: Margin) -> tuple[slice, slice]:
    """Return the slices of rows and columns that the margin leaves."""
    (height, width), (top, bottom, left, right) = pixels.shape[:2], margin
    return (
        slice(height * top // 100, height - height * bottom // 100),
        slice(width * left // 100, width - width * right // 100),
    )


def sketch_of(pixels: Pixels) -> Floats:
    """Make the tiny copy of a picture by which near-copies are found: flat, centred and at unit length."""
    tiny = cv2.resize(pixels, (SKETCH_SIDE, SKETCH_SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    return unit_length((tiny - tiny.mean(axis=(0, 1))).ravel())
