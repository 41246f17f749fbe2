"""Classic region features: colour, texture, size and shape.

They cover the ConMIL paper's set (colour correlogram, colour moments, wavelet texture, size and
normalised inertia) and add a colour histogram, local binary patterns and oriented gradients.
Every scaling constant is fixed here, so a photo's features depend on that photo alone.
"""

from dataclasses import dataclass, fields

import cv2
import numpy as np

from milstudio.arrays import Array, Floats, Ints, Pixels
from milstudio.features.description import Description, Request
from milstudio.features.segmentation import border_contact, find_superpixels, membership, merge, to_lab
from milstudio.kernels.pooling import count_codes, count_repeats, sum_channels

_HSV_BINS = (12, 3, 3)
_CORRELOGRAM_LEVELS = 3  # for each of red, green and blue
_PATTERNS = 10  # bins of uniform local binary patterns
_COLOUR_GAIN = np.array([1.0, 2.0, 2.0])  # a and b vary about half as much as L
_RING = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))


@dataclass(frozen=True)
class Sums:
    """Totals over the pixels of each segment, with a row for each. They add up when segments merge."""

    area: Floats
    colour_powers: Floats
    histogram: Floats
    repeats: Floats
    patterns: Floats
    gradients: Floats
    wavelets: Floats

    def merged(self, member: Floats) -> "Sums":
        """Add up the totals by a 0/1 matrix `member` (groups, segments), as from `membership`."""
        return Sums(*(member @ getattr(self, field.name) for field in fields(self)))


def describe_classic(request: Request) -> Description:
    """Cut a photo into parts and regions, and describe each by colour, texture, size and shape."""
    lab = to_lab(request.pixels)
    superpixels = find_superpixels(lab)
    sums = measure(request.pixels, lab, superpixels)
    cues = merging_cues(sums)
    segments = merge(superpixels, cues, cues, request.regions)
    part_sums = sums.merged(membership(segments.part_of))
    region_sums = part_sums.merged(membership(segments.region_of))
    whole_sums = region_sums.merged(np.ones((1, len(region_sums.area))))
    border = border_contact(segments.region_map)
    return Description(
        segments,
        parts=describe(part_sums, segments.part_map),
        regions=describe(region_sums, segments.region_map),
        whole=describe(whole_sums, np.zeros_like(superpixels))[0],
        importance=np.sqrt(region_sums.area[:, 0]) * (0.3 + np.exp(-2 * border**2)),
        objectness=np.exp(-(border**2)),
    )


def measure(pixels: Pixels, lab: Floats, segments: Ints) -> Sums:
    """Total the colour and texture measures over each of the finest segments.

    The pixels are measured only this once: coarser segments add up these totals.
    """
    count = int(segments.max()) + 1
    colour = np.ascontiguousarray(lab.transpose(2, 0, 1)) / np.float32(100)
    grey, squares = colour[0], colour * colour
    levels = _CORRELOGRAM_LEVELS
    coarse = _quantise(pixels, (levels,) * 3, (256,) * 3)
    hsv = _quantise(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), _HSV_BINS, (180, 256, 256))
    patterns = [count_codes(segments, count, _binary_patterns(grey, r), _PATTERNS) for r in (1, 3)]
    return Sums(
        area=np.bincount(segments.ravel()).astype(np.float64)[:, None],
        colour_powers=sum_channels(segments, count, np.concatenate([colour, squares, squares * colour])),
        histogram=count_codes(segments, count, hsv, int(np.prod(_HSV_BINS))),
        repeats=count_repeats(segments, count, coarse, levels**3, 4),
        patterns=np.hstack(patterns),
        gradients=sum_channels(segments, count, _oriented_gradients(grey)),
        wavelets=sum_channels(segments, count, _wavelet_energies(grey)),
    )


def mean_colours(lab: Floats, segments: Ints) -> Floats:
    """Return each segment's mean Lab colour, (segments, 3), in the units of `merging_cues`."""
    sums = sum_channels(segments, int(segments.max()) + 1, np.ascontiguousarray(lab.transpose(2, 0, 1)))
    return sums / np.bincount(segments.ravel())[:, None] * _COLOUR_GAIN / 100


def merging_cues(sums: Sums) -> Floats:
    """Return each segment's mean colour and amount of texture, which decide whether two neighbours merge."""
    colour = sums.colour_powers[:, :3] / sums.area * _COLOUR_GAIN
    texture = np.sqrt(sums.gradients[:, :4] / sums.area)
    return np.hstack([colour, texture])


def describe(sums: Sums, segments: Ints) -> Floats:
    """Compute a feature vector for each segment of the map `segments`, whose totals are `sums`."""
    place, shape = _geometry(segments, sums.area[:, 0])
    gradients = np.sqrt(sums.gradients / sums.area).reshape(len(place), -1, 4)
    strength = gradients.mean(axis=2, keepdims=True)
    direction = (gradients - strength) / (strength + 0.03)
    # The gains bring two unrelated regions about 1 apart, with texture weighing more than colour.
    blocks = [
        0.42 * _colour_moments(sums.colour_powers / sums.area),
        0.20 * np.sqrt(sums.histogram / sums.area),
        0.21 * np.sqrt(sums.repeats / sums.area),
        0.72 * np.sqrt(sums.patterns / sums.area),
        0.53 * np.concatenate([3 * strength, direction], axis=2).reshape(len(place), -1),
        1.54 * np.sqrt(sums.wavelets / sums.area),
        0.97 * place,
        0.25 * shape,
    ]
    return np.hstack(blocks).astype(np.float32)


def _colour_moments(powers: Floats) -> Floats:
    """Compute the mean, deviation and skew of L, a and b from the means of their first three powers."""
    mean, second, third = np.split(powers, 3, axis=1)
    deviation = np.sqrt(np.maximum(second - mean**2, 0))
    skew = np.cbrt(third - 3 * mean * second + 2 * mean**3)
    return np.hstack([moment * _COLOUR_GAIN for moment in (mean - (0.5, 0, 0), 2 * deviation, 0.5 * skew)])


def _geometry(segments: Ints, area: Floats) -> tuple[Floats, Floats]:
    """Compute each segment's position and size, and its inertia of orders 1 to 3 relative to a disc's."""
    height, width = segments.shape
    y, x = np.indices((height, width), np.float32)
    centre = (sum_channels(segments, len(area), np.stack([y, x])) / area[:, None]).astype(np.float32)
    squared = (y - centre[:, 0][segments]) ** 2 + (x - centre[:, 1][segments]) ** 2
    radius = np.sqrt(squared)
    moments = sum_channels(segments, len(area), np.stack([radius, squared, squared * radius]))
    order = np.arange(1, 4)
    of_disc = 2 / (order + 2) * np.pi ** (-order / 2) * area[:, None] ** (1 + order / 2)
    inertia = np.log(np.maximum(moments / of_disc, 1.0)) / order
    place = [
        (centre[:, 0] + 0.5) / height - 0.5,
        np.abs((centre[:, 1] + 0.5) / width - 0.5),  # a mirrored photo shows the same thing
        np.sqrt(area / (height * width)) - 0.3,
    ]
    return np.stack(place, axis=1), inertia - 0.3


def _quantise(image: Array, bins: tuple[int, ...], ranges: tuple[int, ...]) -> Pixels:
    """Return the number of each pixel's bin in a three-channel histogram."""
    strides = (bins[1] * bins[2], bins[2], 1)
    cells = [np.minimum(np.arange(256) * n // top, n - 1) for n, top in zip(bins, ranges, strict=True)]
    table = (np.stack(cells, axis=1) * strides).astype(np.uint8)
    first, second, third = cv2.split(cv2.LUT(image, table[None]))
    return (first + second + third).astype(np.uint8, copy=False)


def _uniform_table() -> Pixels:
    """Make the table from each 8-bit binary pattern to its bin.

    A pattern with at most two changes around its ring goes by its count of ones; the rest share a bin.
    """
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    changes = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), _PATTERNS - 1).astype(np.uint8)


_UNIFORM = _uniform_table()


def _binary_patterns(grey: Floats, radius: int) -> Pixels:
    """Compute uniform local binary patterns on a square ring, ignoring differences as faint as noise."""
    height, width = grey.shape
    padded = cv2.copyMakeBorder(grey, radius, radius, radius, radius, cv2.BORDER_REPLICATE)
    threshold = grey + np.float32(0.01)
    code = np.zeros(grey.shape, np.uint8)
    for down, across in _RING:
        top, left = radius * (1 + down), radius * (1 + across)
        code += code + (padded[top : top + height, left : left + width] > threshold)
    return cv2.LUT(code, _UNIFORM).astype(np.uint8, copy=False)


def _oriented_gradients(grey: Floats) -> Floats:
    """Compute the gradient's strength along four directions, at three scales. Returns (12, height, width)."""
    planes = []
    level = grey
    for _ in range(3):
        dx, dy = (cv2.Sobel(level, cv2.CV_32F, *order, scale=0.125) for order in ((1, 0), (0, 1)))
        slanted = (dx + dy) * np.float32(0.5**0.5), (dx - dy) * np.float32(0.5**0.5)
        planes += [cv2.resize(np.abs(plane), grey.shape[::-1]) for plane in (dx, dy, *slanted)]
        level = cv2.pyrDown(level)  # type: ignore[assignment]
    return np.stack(planes)


def _wavelet_energies(grey: Floats) -> Floats:
    """Measure the three detail bands of a Haar transform, at two levels. Returns (6, height, width)."""
    planes = []
    level = grey
    for _ in range(2):
        even = np.pad(level, [(0, side % 2) for side in level.shape], mode="edge")
        a, b, c, d = even[::2, ::2], even[::2, 1::2], even[1::2, ::2], even[1::2, 1::2]
        bands = (a - b + c - d, a + b - c - d, a - b - c + d)
        planes += [cv2.resize(np.abs(band) / 2, grey.shape[::-1]) for band in bands]
        level = (a + b + c + d) / 4
    return np.stack(planes)
