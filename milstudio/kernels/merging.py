"""Ward merging of neighbouring segments of a photo."""

import numpy as np

from milstudio.arrays import Floats, Ints
from milstudio.kernels.jit import kernel


@kernel
def shared_edges(segments: Ints, count: int) -> Floats:
    """Measure the length in pixels of the edge between every two segments. Returns (count, count).

    `segments` (height, width) holds each pixel's segment.
    """
    edges = np.zeros((count, count))
    for y in range(segments.shape[0]):
        for x in range(segments.shape[1]):
            here = segments[y, x]
            for other in (segments[max(y - 1, 0), x], segments[y, max(x - 1, 0)]):
                if other != here:
                    edges[here, other] += 1
                    edges[other, here] += 1
    return edges


@kernel
def ward_merge(means: Floats, masses: Floats, edges: Floats, goal: int) -> Ints:
    """Merge touching segments, cheapest first, until `goal` remain, and return each one's group.

    `means` is (segments, d), `masses` is (segments,), and `edges` is as from `shared_edges`. A merge costs
    the rise in the mass-weighted sum of squares about the groups' means.
    """
    count = len(masses)
    means, masses = means.copy(), masses.copy()
    apart = 1e30
    costs = np.full((count, count), apart)
    for a in range(count):
        for b in range(a):
            if edges[a, b] > 0:
                costs[a, b] = costs[b, a] = _ward_cost(means, masses, a, b)
    group = np.arange(count)
    cheapest = np.empty(count, np.int64)
    for a in range(count):
        cheapest[a] = np.argmin(costs[a])

    for _ in range(count - goal):
        keep = 0
        for a in range(count):
            if costs[a, cheapest[a]] < costs[keep, cheapest[keep]]:
                keep = a
        gone = cheapest[keep]
        if costs[keep, gone] == apart:
            break
        total = masses[keep] + masses[gone]
        for d in range(means.shape[1]):
            means[keep, d] += (means[gone, d] - means[keep, d]) * masses[gone] / total
        masses[keep] = total
        costs[keep, gone] = costs[gone, keep] = apart
        for a in range(count):
            if group[a] == gone:
                group[a] = keep
            if a != keep and min(costs[a, keep], costs[a, gone]) < apart:
                costs[a, keep] = costs[keep, a] = _ward_cost(means, masses, a, keep)
                costs[a, gone] = costs[gone, a] = apart
                cheapest[a] = np.argmin(costs[a])
        cheapest[keep] = np.argmin(costs[keep])
    return group


@kernel
def _ward_cost(means: Floats, masses: Floats, a: int, b: int) -> float:
    distance = 0.0
    for d in range(means.shape[1]):
        distance += (means[a, d] - means[b, d]) ** 2
    return distance * masses[a] * masses[b] / (masses[a] + masses[b])
