"""The objects in a saliency map, as boxes and outlines."""

from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Bools, Floats, Ints

_LIT = 0.5  # of the map's peak
_CORE = 0.75  # of the map's peak, which some part of an object must reach
_LEAST_SHARE = 0.1  # of the strongest object's light
_PLAIN = 0.3
_MOST_OBJECTS = 20


@dataclass(frozen=True, eq=False)
class Outline:
    """In fractions of the upright photo's width and height."""

    box: tuple[float, float, float, float]  # left, top, width, height
    outline: Floats  # (points, 2)
    area: float
    peak: float  # of the map

    @property
    def is_plain(self) -> bool:
        """Else it is only the brightest part of a dark map."""
        return self.peak >= _PLAIN


def find_objects(values: Floats) -> list[Outline]:
    """The one with most light first. Any map that is not dark throughout has one."""
    import cv2  # slow to import, and the window needs this module at launch

    if (peak := float(values.max())) <= 0:
        return []
    count, labelled, sizes, _ = cv2.connectedComponentsWithStats((values >= _LIT * peak).astype(np.uint8))
    numbers: Ints = labelled.astype(np.intp)
    light, peaks = np.bincount(numbers.ravel(), values.ravel(), count), np.zeros(count, values.dtype)
    np.maximum.at(peaks, numbers.ravel(), values.ravel())
    light[0] = 0
    light[peaks < _CORE * peak] = 0
    found, scale = [], np.array(values.shape[::-1])
    for number in np.argsort(-light)[:_MOST_OBJECTS]:
        if light[number] >= _LEAST_SHARE * light.max():
            left, top, width, height = (sizes[number, :4] / np.tile(scale, 2)).tolist()
            area = float(sizes[number, 4] / values.size)
            found.append(
                Outline(
                    (left, top, width, height),
                    _outline(numbers == number) / scale,
                    area,
                    float(peaks[number]),
                )
            )
    return found


def _outline(inside: Bools) -> Floats:
    """Along the corners of the pixels, so that even a single one has an area."""
    import cv2

    padded = np.pad(inside, 1)
    corners = padded[1:, 1:] | padded[1:, :-1] | padded[:-1, 1:] | padded[:-1, :-1]
    contour = cv2.findContours(corners.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
    simple = cv2.approxPolyDP(contour, 0.8, True)
    return (simple if len(simple) >= 4 else contour)[:, 0].astype(float)
