"""Draw probabilities as maps and overlays, and trace the outlines of regions."""

import cv2
import numpy as np

from milstudio.arrays import Array, Bools, Floats, Pixels
from milstudio.features.colours import saliency_colours
from milstudio.features.regions import Parts


def saliency_map(probabilities: Floats, size: tuple[int, int] | None = None) -> Pixels:
    """Turn each pixel's probability into an 8-bit map, with 255 for 1, resized to `size` (width, height)."""
    values: Array = np.round(255 * probabilities).astype(np.uint8)
    if size is None or size == values.shape[::-1]:
        return values
    # Enlarged pixels would show as stairs. A median rounds them off and, unlike a blur, adds no halo.
    factor = min(round(size[0] / values.shape[1]), 4)
    if factor > 1:
        values = cv2.resize(values, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
        values = cv2.medianBlur(values, 2 * factor + 1)
    return cv2.resize(values, size, interpolation=cv2.INTER_LINEAR).astype(np.uint8, copy=False)


def overlay(pixels: Pixels, values: Pixels, opacity: float = 0.6) -> Pixels:
    """Lay a map of the same size over a photo, in the colours of the legend."""
    return cv2.addWeighted(pixels, 1 - opacity, saliency_colours()[values], opacity, 0).astype(
        np.uint8, copy=False
    )


def region_outlines(parts: Parts) -> list[list[Floats]]:
    """Trace the closed contours of each region, each as (points, 2) fractions of the width and height."""
    regions = _rounded(parts.region_map)
    return [_contours(regions == region) for region in range(int(parts.region_of.max()) + 1)]


def outline(inside: Bools) -> list[Floats]:
    """Trace the closed contours of a mask, each as (points, 2) fractions of the width and height."""
    return _contours(_rounded(inside.astype(np.uint8)) > 0)


def _rounded(numbers: Pixels) -> Array:
    """Enlarge a map of numbers three times, and round off the stairs along its edges."""
    return cv2.medianBlur(cv2.resize(numbers, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST), 7)


def _contours(inside: Bools) -> list[Floats]:
    contours, _ = cv2.findContours(inside.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [(cv2.approxPolyDP(contour, 0.8, True)[:, 0] + 0.5) / inside.shape[::-1] for contour in contours]


def region_centres(parts: Parts) -> Floats:
    """Find a point deep inside each region. Returns (regions, 2), as fractions of the width and height."""
    regions = parts.region_map
    centres = []
    for region in range(int(parts.region_of.max()) + 1):
        depth = cv2.distanceTransform(np.pad(regions == region, 1).astype(np.uint8), cv2.DIST_L2, 3)
        y, x = np.unravel_index(depth.argmax(), depth.shape)
        centres.append(((x - 0.5) / regions.shape[1], (y - 0.5) / regions.shape[0]))
    return np.array(centres)


def region_crop(pixels: Pixels, parts: Parts, region: int) -> Pixels:
    """Crop a square around one region of a thumbnail, with the region's surroundings dimmed."""
    inside = parts.region_map == region
    if pixels.shape[:2] != inside.shape:
        pixels = cv2.resize(pixels, inside.shape[::-1]).astype(np.uint8, copy=False)
    x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
    side = min(max(width, height, 32), *inside.shape)
    left = int(np.clip(x + (width - side) // 2, 0, inside.shape[1] - side))
    top = int(np.clip(y + (height - side) // 2, 0, inside.shape[0] - side))
    dimmed = np.where(inside[..., None], pixels, pixels // 3)
    return np.ascontiguousarray(dimmed[top : top + side, left : left + side])
