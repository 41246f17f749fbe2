"""From a response or a map to single objects: their peaks, and the ground that each claims."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.segmentation import watershed

from milstudio.arrays import Array, Floats, Ints
from milstudio.features import Spot

ENLARGED = 3  # times a response is enlarged, so that a peak can lie between patches
_SMOOTHING = 0.4  # patches
_APART = 0.68  # of the stronger one's box: a nearer peak of its class is the same object
_RIVAL_APART = 0.5  # the same, for a peak of another class
_LIKE_SIZE = 2.0  # a much smaller or larger thing of another class is no rival, as a spot on a leaf is not
_STEEPNESS = 4
_MARGIN = 0.3  # of an object's size: the ground that its outline is set against


class Peak(NamedTuple):
    """A local maximum that may be an object, with its class, its likely box and its strength."""

    class_id: int
    spot: Spot
    score: float


class Claim(NamedTuple):
    """Where an object probably lies, as the arguments with which `features.trace` outlines it."""

    window: Spot
    prior: Floats
    grain: float = 0.0
    loose: bool = False


def confidence(score: Array | float, threshold: float) -> Array:
    """Turn a score into a confidence from 0 to 1, which is 0.5 at the threshold."""
    return np.asarray(1 / (1 + (threshold / np.maximum(score, 1e-6)) ** _STEEPNESS))


def enlarged(plane: Floats, smoothing: float = 0) -> Floats:
    """Smooth a plane with a Gaussian of this deviation, and enlarge it `ENLARGED` times."""
    smooth = ndimage.gaussian_filter(plane, smoothing, mode="nearest")
    return np.asarray(cv2.resize(smooth, None, fx=ENLARGED, fy=ENLARGED, interpolation=cv2.INTER_CUBIC))


def local_maxima(plane: Floats, floor: float, radius: int = 1) -> tuple[Ints, Ints]:
    """Return the rows and columns of a plane's local maxima that reach `floor`. A plateau counts once."""
    tops = (plane >= cv2.dilate(plane, np.ones((2 * radius + 1,) * 2, np.uint8))) & (plane >= floor)
    rows, columns = np.nonzero(tops)
    first = np.unique(ndimage.label(tops, np.ones((3, 3)))[0][rows, columns], return_index=True)[1]
    return rows[first], columns[first]


def find_peaks(
    response: Floats, class_ids: Sequence[int], floors: Sequence[float], window: Spot
) -> list[Peak]:
    """Return the peaks that reach each class's floor in a `Head`'s response (rows, columns, planes).

    The response spans a `window` of the photo, and the peaks' boxes are in fractions of the whole photo.
    """
    (left, top, _, _), patch = window.edges, np.array(window[2:]) / response.shape[1::-1]
    sizes, peaks = ndimage.gaussian_filter(response[..., -2:], (0.7, 0.7, 0), mode="nearest"), []
    for column, (class_id, floor) in enumerate(zip(class_ids, floors, strict=True)):
        plane = enlarged(response[..., column], _SMOOTHING)
        rows, columns = local_maxima(plane, floor)
        middles = (np.column_stack([columns, rows]) + 0.5) / ENLARGED * patch + (left, top)
        boxes = np.hstack([middles, np.exp(sizes[rows // ENLARGED, columns // ENLARGED]) * patch]).tolist()
        scores = plane[rows, columns].tolist()
        peaks += [Peak(class_id, Spot(*box), score) for box, score in zip(boxes, scores, strict=True)]
    return peaks


def is_same(one: Spot, other: Spot, *, rivals: bool) -> bool:
    """Return whether the box `other` is on the same thing as `one`. `rivals` are of different classes."""
    distance = np.hypot((one.x - other.x) / one.width, (one.y - other.y) / one.height)
    ratio = (one.width * one.height / (other.width * other.height)) ** 0.5
    return bool(
        distance < _RIVAL_APART and 1 / _LIKE_SIZE < ratio < _LIKE_SIZE if rivals else distance < _APART
    )


def suppress(
    peaks: Sequence[Peak], taken: Sequence[Peak] = (), *, among_themselves: bool = True
) -> list[Peak]:
    """Keep only the strongest peak of each thing, and none of a thing that is already `taken`.

    Without `among_themselves`, only the taken peaks suppress others.
    """
    ordered = [*taken, *sorted(peaks, key=lambda peak: -peak.score)]
    if not peaks:
        return []
    tree, gone = KDTree([peak.spot[:2] for peak in ordered]), np.zeros(len(ordered), bool)
    for place, (class_id, spot, _) in enumerate(ordered):
        if not gone[place] and (among_themselves or place < len(taken)):
            for other in tree.query_ball_point(spot[:2], _APART * max(spot[2:])):
                if other > place and other >= len(taken):
                    rivals = ordered[other].class_id != class_id
                    gone[other] |= is_same(spot, ordered[other].spot, rivals=rivals)
    return [peak for peak, lost in zip(ordered[len(taken) :], gone[len(taken) :], strict=True) if not lost]


def basins(plane: Floats, spots: Sequence[Spot], floor: float) -> Ints:
    """Divide a plane among some spots by a watershed.

    Each element above `floor` gets the number, from 1, of the spot on whose slope it lies. The rest get 0.
    """
    markers = np.zeros(plane.shape, np.int32)
    for number, spot in enumerate(spots, 1):
        markers[spot.middle(plane.shape)] = number
    return np.asarray(watershed(-plane, markers, mask=(plane > floor) | (markers > 0)))


def around(shape: tuple[int, ...], box: Spot, least_margin: float = 1) -> tuple[tuple[slice, slice], Spot]:
    """Return the slices of a plane that hold a box with a margin, and the window that they span."""
    scale = np.array(shape[1::-1] * 2)
    margin = max(_MARGIN * (box.width * box.height * shape[0] * shape[1]) ** 0.5, least_margin)
    edges = np.multiply(box.edges, scale) + np.array([-1, -1, 1, 1]) * margin
    left, top, right, bottom = np.rint(edges).clip(0, scale).astype(int).tolist()
    return (slice(top, bottom), slice(left, right)), Spot.between(
        *np.divide((left, top, right, bottom), scale)
    )


def ellipse(box: Spot, window: Spot, shape: tuple[int, ...]) -> tuple[Floats, Array]:
    """Return two arrays of this `shape` that span a window: a radius, and whether each place is in a box.

    The radius is 0 at the box's middle, and 1 on the ellipse that fits into the box.
    """
    (left, top, _, _), (rows, columns) = window.edges, shape
    across = np.abs(left + (np.arange(columns) + 0.5) / columns * window.width - box.x) / (box.width / 2)
    down = np.abs(top + (np.arange(rows) + 0.5) / rows * window.height - box.y)[:, None] / (box.height / 2)
    return np.hypot(across, down), (across < 1) & (down < 1)


def box_claim(box: Spot, *, exact: bool) -> Claim:
    """Return the claim of an object of which only a box is known. An `exact` box holds all the object."""
    grown = 1 + 2 * _MARGIN
    window = Spot.between(*Spot(box.x, box.y, grown * box.width, grown * box.height).edges)
    radius, inside = ellipse(box, window, (64, 64))
    return Claim(
        window, (inside if exact else 1) / (1 + np.exp((3 if exact else 6) * (radius - 1))), loose=True
    )
