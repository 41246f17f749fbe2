"""Turn a rough idea of where an object is into an outline that follows the pixels."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.special import expit, logit
from skimage import color, filters, measure, segmentation

from milstudio.arrays import Array, Bools, Floats, Pixels
from milstudio.features.objects.tiles import cut_out
from milstudio.features.regions import Spot

#: A window is resampled to the area of a square of this side: the first usually, the second in search of a
#: speck.
_SIDES = (72, 128)
_MOST_ZOOM = 2

# A speck is smaller than the map can show, and stands out from the median around it.
_MEDIAN_GRAINS = 3
_STANDS_OUT = 1.2  # times the contrast that the ground reaches
_SPECK_EDGE, _SPECK_CORE = 0.35, 0.75  # shares of a speck's strongest contrast
_FOCUS = 6  # the power of the prior that weighs a pixel's contrast
_LIKELY = 0.7  # a prior at which a speck may have its core

# Otherwise the colours inside and outside move the prior's edge.
_BINS = 12
_MOST_EVIDENCE = 3.0
_ROUNDS = 2
_OWN_COLOUR = 0.7  # the evidence for a colour that the ground does not have
_LEAST_OWN = 0.12  # of a loose prior that must have such colours, for the rest to be doubted
#: The chance from which a pixel is surely inside. Between it and one as surely outside, the edge settles on
#: the steepest gradient.
_SURE = 0.75


def trace(
    picture: Pixels, window: Spot, prior: Floats, grain: float = 0, loose: bool = False
) -> tuple[list[Floats], list[Floats]]:
    """Trace an object, and return its outer rings and its holes as corners in fractions of the picture.

    `prior` spans the `window`, at any resolution, with each place's chance of being in the object. `grain` is
    the finest detail that the prior can show, as a share of the picture's width. If it is given, the object
    may be much smaller than its prior. A `loose` prior, such as a box around an aircraft, may hold much
    ground.
    """
    extent = np.array([window.height, window.width]) * picture.shape[:2]
    zoom = min(_SIDES[bool(grain)] / max(extent.prod(), 1) ** 0.5, _MOST_ZOOM)
    rows, columns = np.clip(np.rint(extent * zoom), 3, 4 * _SIDES[1]).astype(int).tolist()
    lab = color.rgb2lab(cut_out(picture, window, (rows, columns)).astype(np.float32) / 255)
    chances = cv2.resize(prior.astype(np.float32), (columns, rows)).astype(np.float32)
    inside = _speck(lab, chances, grain * columns / window.width) if grain else None
    inside = _by_colour(lab, chances, loose) if inside is None else inside
    if not inside.any():
        inside = chances >= min(0.5, chances.max())
    corner, scale = np.array(window.edges[:2]), np.array([window.width / columns, window.height / rows])
    solid = ndimage.binary_fill_holes(inside)
    holes = ndimage.binary_opening(solid & ~inside, iterations=2)
    solids, gaps = ([corner + ring * scale for ring in _rings(mask)] for mask in (solid, holes))
    return solids, gaps


def _speck(lab: Floats, prior: Floats, grain: float) -> Bools | None:
    """Find a tiny object: the pixels that differ from their surroundings as the most striking one does.

    Returns their mask, or None if no pixel is striking.
    """
    lit = prior >= 0.5
    if lit.all() or not (likely := prior >= min(_LIKELY, prior.max())).any():
        return None
    offset, gain = np.array([(0, 128, 128), (2.5, 1, 1)], np.float32)
    levels = np.rint((lab + offset) * gain).clip(0, 255).astype(np.uint8)
    reach = min(int(_MEDIAN_GRAINS * grain / 2), 127) + 1
    mirrored = np.pad(levels, ((reach, reach), (reach, reach), (0, 0)), "symmetric")  # for specks on the edge
    ground = cv2.medianBlur(mirrored, 2 * reach - 1)[reach:-reach, reach:-reach] / gain - offset
    contrast: Array = cv2.GaussianBlur(lab - ground, (0, 0), max(grain / 24, 0.7))
    seed = np.unravel_index((np.linalg.norm(contrast, axis=2) * prior**_FOCUS * likely).argmax(), lit.shape)
    alike = contrast @ contrast[seed] / max(contrast[seed] @ contrast[seed], 1e-6)
    if not alike[seed] > max(_STANDS_OUT * np.quantile(alike[~lit], 0.98), 0.5):
        return None
    pieces = measure.label((alike > _SPECK_EDGE) & lit)
    return np.isin(pieces, pieces[(alike > _SPECK_CORE) & likely]) & (pieces > 0)


def _by_colour(lab: Floats, prior: Floats, loose: bool) -> Bools:
    """Return the object's mask, with the prior's edge moved by the colours inside and outside it."""
    smooth: Array = cv2.GaussianBlur(lab, (0, 0), 0.7)
    bins, chances, odds = _colour_bins(smooth), prior, logit(prior.clip(1e-3, 1 - 1e-3))
    for _ in range(_ROUNDS):
        inner, outer = (_histogram(bins, weights) for weights in (chances, 1 - chances))
        evidence = np.log(inner / outer).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)[bins].reshape(prior.shape)
        evidence = cv2.GaussianBlur(evidence, (0, 0), 1.2)
        chances = expit(odds + evidence)
    seeds = np.select([chances > _SURE, chances < 1 - _SURE], [2, 1])
    if loose and np.sum((seeds == 2) & (evidence > _OWN_COLOUR)) > _LEAST_OWN * np.sum(prior > 0.5):
        seeds[(seeds == 2) & (evidence <= _OWN_COLOUR)] = 0  # the ground may flow in there
    if not (seeds == 2).any():
        return np.asarray(chances > 0.5)
    gradient = np.linalg.norm(filters.sobel(smooth, axis=(0, 1)), axis=2)
    return np.asarray(segmentation.watershed(gradient, seeds) == 2)


def _colour_bins(lab: Floats) -> Array:
    """Return each pixel's bin in a grid along the principal axes of the picture's colours."""
    colours = lab.reshape(-1, 3) - lab.mean(axis=(0, 1))
    colours = colours @ np.linalg.eigh(colours.T @ colours)[1]
    spans = np.ptp(colours, axis=0)
    steps = np.maximum(spans, spans.max() / 2) / _BINS + 1e-3
    return ((colours - colours.min(axis=0)) / steps).astype(int).clip(0, _BINS - 1) @ [_BINS**2, _BINS, 1]


def _histogram(bins: Array, weights: Floats) -> Floats:
    counts = np.bincount(bins, weights.ravel(), _BINS**3).reshape(_BINS, _BINS, _BINS)
    return ndimage.gaussian_filter(counts, 0.8).ravel() / (weights.sum() + 1e-6) + 1e-5


def _rings(inside: Bools) -> list[Floats]:
    """Trace a mask's contours as corners (x, y) in pixels, halfway between the pixels inside and outside."""
    if not inside.any():
        return []
    rings = [ring[:-1, ::-1] - 0.5 for ring in measure.find_contours(np.pad(inside, 1), 0.5, "high")]
    simple = (
        cv2.approxPolyDP(ring.astype(np.float32), min(0.6, len(ring) / 60), True)[:, 0] for ring in rings
    )
    return [
        np.asarray(few if len(few) >= 4 else ring, float) for few, ring in zip(simple, rings, strict=True)
    ]
