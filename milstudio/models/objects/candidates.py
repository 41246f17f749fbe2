"""The places that may hold an object, from a detector's response or from a class's map."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from skimage.morphology import reconstruction

from milstudio.arrays import Bools, Floats, Ints
from milstudio.features import Spot
from milstudio.models.maps.maps import Painting
from milstudio.models.objects.detector import Detector
from milstudio.models.objects.head import Head
from milstudio.models.objects.peaks import (
    Claim,
    Peak,
    around,
    basins,
    confidence,
    ellipse,
    enlarged,
    find_peaks,
    local_maxima,
    suppress,
)
from milstudio.project import WHOLE_PHOTO
from milstudio.work import cached_property

LEAST_CONFIDENCE = 0.05
_LEAST_RESPONSE = 0.48  # times the threshold: the response that has `LEAST_CONFIDENCE`
#: Factors on the thresholds of a photo's plainest class and of the others, where no photo has held two.
_OWN, _STRANGER = 0.87, 2.0
_COVER_EDGE = 0.5  # of the cover at an object's middle
_REACH = 1.5  # times its likely box, beyond which no outline goes

_LARGE = 0.03  # the share of the photo from which an object is outlined by its map
_MAP_REACH = 0.25  # of its cover's peak, down to which the map may outline a large object
_MAP_EDGE = 0.25

_LIT = 0.25  # the share of a map's peak from which a place counts as lit
_LEAST_PEAK = 0.15  # the share of a map's peak that a further peak needs
_DIP = 0.04  # of the map's peak: two peaks with a shallower dip between them are one object
_OWN_EDGE = 0.6  # of a fainter object's own peak
_PEAK_RADIUS = 0.5  # patches
_UNRESOLVED = 14  # patches: so small a blob may stand for a far smaller thing
_LEAST_SHARE = 0.05  # of the largest one's light, that a further region needs


class Candidate(NamedTuple):
    """A place that may hold an object, with a function that works out where to trace its outline."""

    peak: Peak  # its score is the confidence
    claim: Callable[[], Claim]
    sized: bool  # whether the peak's box is a guess at the object's, and not just at the blob's


def from_responses(
    detector: Detector,
    responses: Mapping[Head, Floats],
    cutoffs: Mapping[int, float],
    paint: Callable[[int], Painting | None],
) -> list[Candidate]:
    """Return the candidates in a detector's responses, for the classes that have `cutoffs`.

    `paint` gives a class's saliency map, if it has one, which helps to outline large objects.
    """
    thresholds, peaks = detector.thresholds, []
    for head, response in responses.items():
        floors = [_LEAST_RESPONSE * thresholds[key] if key in cutoffs else np.inf for key in head.class_ids]
        peaks += find_peaks(response, head.class_ids, floors, WHOLE_PHOTO)
    peaks = suppress([peak._replace(score=peak.score / thresholds[peak.class_id]) for peak in peaks])
    candidates = []
    for head, response in responses.items():
        for column, class_id in enumerate(head.class_ids, len(head.class_ids)):
            is_plainest = bool(peaks) and peaks[0].class_id == class_id
            needed = (_OWN if is_plainest else _STRANGER) if detector.exclusive else 1.0
            own = [
                p._replace(score=float(confidence(p.score, needed))) for p in peaks if p.class_id == class_id
            ]
            own = [peak for peak in own if peak.score >= LEAST_CONFIDENCE]
            counted = [peak.spot for peak in own if peak.score >= cutoffs[class_id] or peak is own[0]]
            cover = _Cover(response[..., column], counted, functools.partial(paint, class_id))
            candidates += [Candidate(p, functools.partial(cover.claim, n), True) for n, p in enumerate(own)]
    return candidates


class _Cover:
    """Divides a class's cover, the plane that says how far each patch is in an object, among its objects."""

    def __init__(self, plane: Floats, spots: Sequence[Spot], paint: Callable[[], Painting | None]) -> None:
        self._plane, self._spots, self._paint = plane, spots, paint

    @cached_property
    def _shared(self) -> tuple[Floats, Ints]:
        plane = enlarged(self._plane)
        return plane, basins(plane, self._spots, 0.1)

    def claim(self, number: int) -> Claim:
        """Return the claim of the object at the spot with this index."""
        (plane, owners), spot = self._shared, self._spots[number]
        if spot.width * spot.height >= _LARGE and (shaped := self._by_map(number)):
            return shaped
        place, window = around(plane.shape, Spot(spot.x, spot.y, 1.2 * spot.width, 1.2 * spot.height), 2)
        radius, _ = ellipse(spot, window, plane[place].shape)
        cover = np.maximum(plane[place], 0) * np.isin(owners[place], (0, number + 1))
        edge = _COVER_EDGE * max(float(cover[radius <= max(radius.min(), 0.5)].max()), 0.05)
        return Claim(window, confidence(cover, edge) / (1 + np.exp(8 * (radius - _REACH))), loose=True)

    def _by_map(self, number: int) -> Claim | None:
        """Return a large object's claim from its class's map, or None if the map does not show it.

        The map sees a large object in more patches than the detector does, and so knows its shape.
        """
        if (painting := self._paint()) is None or not painting.patch or painting.values.max() <= 0:
            return None
        (plane, owners), size = self._shared, painting.values.shape[::-1]
        own = np.maximum(plane, 0) * np.isin(owners, (0, number + 1))
        near = confidence(cv2.resize(own, size), _MAP_REACH * float((plane * (owners == number + 1)).max()))
        near *= cv2.resize(cv2.dilate((owners == number + 1).astype(np.float32), np.ones((3, 3))), size)
        values = painting.values / painting.values.max() * near
        return (
            _blob_claim(values, values >= (edge := _MAP_EDGE * values.max()), edge, 0.0)
            if values.max() > 0.5
            else None
        )


def from_map(class_id: int, painting: Painting, cutoff: float) -> list[Candidate]:
    """Return the candidates in a class's saliency map, the plainest first.

    WitnessMIL's map has an object at each peak, and ConMIL's has one in each lit piece.
    """
    if (top := float(painting.values.max())) <= 0:
        return []
    values = painting.values / top
    if painting.chances is None or painting.conmil >= 0.5:
        return _pieces(class_id, values, top)
    patch, smooth = painting.patch, ndimage.gaussian_filter(values, painting.patch / 12)
    smooth = reconstruction(smooth - _DIP * smooth.max(), smooth)  # levels each peak down to its saddle
    rows, columns = local_maxima(smooth, _LEAST_PEAK * smooth.max(), max(1, int(_PEAK_RADIUS * patch)))
    (height, width), order = values.shape, np.argsort(-smooth[rows, columns])
    spots = [
        Spot((columns[n] + 0.5) / width, (rows[n] + 0.5) / height, patch / width, patch / height)
        for n in order
    ]
    scores = painting.chances[rows, columns][order].tolist()
    scores[0] = max(scores)
    counted = [spot for spot, score in zip(spots, scores, strict=True) if score >= cutoff or spot is spots[0]]
    owners, blobs = basins(values, counted, _OWN_EDGE * _LEAST_PEAK), ndimage.label(values >= _LIT)[0]
    sizes = np.bincount(blobs.ravel()) * (np.arange(blobs.max() + 1) > 0)

    def claim(spot: Spot) -> Claim:
        own, middle = owners == counted.index(spot) + 1, spot.middle(values.shape)
        edge = min(_LIT, _OWN_EDGE * max(float(values[own].max()), 1e-3))
        grain = patch if sizes[blobs[middle]] <= _UNRESOLVED * patch**2 else 0.0
        lit = ndimage.label(own & (values >= edge))[0]
        lit = (lit == lit[middle]) & own
        return _blob_claim(values * (lit | (values < edge)), lit, edge, grain)

    return [
        Candidate(Peak(class_id, spot, score), functools.partial(claim, spot), False)
        for spot, score in zip(spots, scores, strict=True)
    ]


def _pieces(class_id: int, values: Floats, top: float) -> list[Candidate]:
    pieces, count = ndimage.label(values >= _LIT, np.ones((3, 3)))
    numbers = np.arange(1, count + 1)
    light, tops = ndimage.sum_labels(values, pieces, numbers), ndimage.maximum(values, pieces, numbers)

    def claim(number: int) -> Claim:
        return _blob_claim(values * np.isin(pieces, (0, number)), pieces == number, _LIT, 0.0)

    return [
        Candidate(
            Peak(class_id, _box(pieces == n + 1), top * float(tops[n])),
            functools.partial(claim, n + 1),
            False,
        )
        for n in np.argsort(-light * tops**2).tolist()
        if light[n] >= _LEAST_SHARE * light.max()
    ]


def _blob_claim(values: Floats, lit: Bools, edge: float, grain: float) -> Claim:
    place, window = around(values.shape, _box(lit), max(1.5 * grain, 2))
    return Claim(window, values[place] ** 2 / (values[place] ** 2 + edge**2), grain / values.shape[1])


def _box(inside: Bools) -> Spot:
    left, top, width, height = cv2.boundingRect(inside.astype(np.uint8))
    return Spot.between(*np.divide((left, top, left + width, top + height), inside.shape[::-1] * 2))
