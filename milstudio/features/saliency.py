"""Draw probabilities of parts as maps and overlays, and trace the outlines of regions."""

import cv2
import numpy as np

from milstudio.arrays import Floats, Pixels
from milstudio.features.colours import saliency_colours
from milstudio.features.regions import Parts


def saliency_map(parts: Parts, probabilities: Floats, size: tuple[int, int] | None = None) -> Pixels:
    """An 8-bit map, 255 for probability 1, at `size` (width, height) or the working size."""
    values = parts.paint(np.round(255 * probabilities).astype(np.uint8))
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
    """For each region its closed contours, as (points, 2) fractions of the width and height."""
    regions = cv2.medianBlur(
        cv2.resize(parts.region_map, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST), 7
    )
    size = np.array(regions.shape[::-1])
    outlines = []
    for region in range(int(parts.region_of.max()) + 1):
        contours, _ = cv2.findContours(
            (regions == region).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        outlines.append([(cv2.approxPolyDP(c, 0.8, True)[:, 0] + 0.5) / size for c in contours])
    return outlines


def region_centres(parts: Parts) -> Floats:
    """A point deep inside each region, (regions, 2) as fractions of the width and height."""
    regions = parts.region_map
    centres = []
    for region in range(int(parts.region_of.max()) + 1):
        depth = cv2.distanceTransform(np.pad(regions == region, 1).astype(np.uint8), cv2.DIST_L2, 3)
        y, x = np.unravel_index(depth.argmax(), depth.shape)
        centres.append(((x - 0.5) / regions.shape[1], (y - 0.5) / regions.shape[0]))
    return np.array(centres)


def region_crop(pixels: Pixels, parts: Parts, region: int) -> Pixels:
    """A square around a region of a thumbnail, with its surroundings dimmed."""
    inside = parts.region_map == region
    if pixels.shape[:2] != inside.shape:
        pixels = cv2.resize(pixels, inside.shape[::-1]).astype(np.uint8, copy=False)
    x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
    side = min(max(width, height, 32), *inside.shape)
    left = int(np.clip(x + (width - side) // 2, 0, inside.shape[1] - side))
    top = int(np.clip(y + (height - side) // 2, 0, inside.shape[0] - side))
    dimmed = np.where(inside[..., None], pixels, pixels // 3)
    return np.ascontiguousarray(dimmed[top : top + side, left : left + side])
