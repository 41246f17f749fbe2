"""Sums of per-pixel values over the segments of a photo.

In every function, `segments` (height, width) holds each pixel's segment, a number below `count`.
"""

import numpy as np

from milstudio.arrays import Floats, Ints, Pixels
from milstudio.kernels.jit import kernel


@kernel
def sum_channels(segments: Ints, count: int, planes: Floats) -> Floats:
    """Sum `planes` (channels, height, width) over each segment. Returns (count, channels)."""
    sums = np.zeros((count, len(planes)))
    height, width = segments.shape
    for y in range(height):
        start = 0
        while start < width:  # by runs, which keeps the sums in registers
            segment, end = segments[y, start], start + 1
            while end < width and segments[y, end] == segment:
                end += 1
            for channel in range(len(planes)):
                total = np.float32(0)
                for x in range(np.uint64(start), np.uint64(end)):
                    total += planes[channel, y, x]
                sums[segment, channel] += total
            start = end
    return sums


@kernel
def count_codes(segments: Ints, count: int, codes: Pixels, bins: int) -> Floats:
    """Make a histogram of `codes` (height, width) for each segment. Returns (count, bins)."""
    counts = np.zeros((count, bins))
    for y in range(segments.shape[0]):
        for x in range(segments.shape[1]):
            counts[segments[y, x], codes[y, x]] += 1
    return counts


@kernel
def count_repeats(segments: Ints, count: int, codes: Pixels, bins: int, distance: int) -> Floats:
    """Count in each segment how often a code recurs `distance` pixels to the right or below.

    These are the counts of an auto-correlogram, and each direction counts a half. Returns (count, bins).
    """
    counts = np.zeros((count, bins))
    height, width = segments.shape
    for y in range(height):
        below = min(y + distance, height - 1)
        for x in range(width):
            code = codes[y, x]
            same = int(codes[below, x] == code) + int(codes[y, min(x + distance, width - 1)] == code)
            counts[segments[y, x], code] += same / 2
    return counts


@kernel
def patch_shares(segments: Ints, count: int, rows: int, columns: int) -> Floats:
    """Count the pixels of each segment under each patch of a grid. Returns (count, rows * columns).

    A pixel is shared bilinearly among its four nearest patches.
    """
    shares = np.zeros((count, rows * columns), np.float32)
    height, width = segments.shape
    for y in range(height):
        v = min(max((y + 0.5) * rows / height - 0.5, 0.0), rows - 1.0)
        top, down = int(v), v - int(v)
        bottom = min(top + 1, rows - 1)
        for x in range(width):
            u = min(max((x + 0.5) * columns / width - 0.5, 0.0), columns - 1.0)
            left, across = int(u), u - int(u)
            right, segment = min(left + 1, columns - 1), segments[y, x]
            shares[segment, top * columns + left] += (1 - down) * (1 - across)
            shares[segment, top * columns + right] += (1 - down) * across
            shares[segment, bottom * columns + left] += down * (1 - across)
            shares[segment, bottom * columns + right] += down * across
    return shares
