"""Cut a photo at three scales: superpixels, the parts that maps are drawn on, and regions."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.linalg import solve
from skimage.segmentation import slic

from milstudio.arrays import Floats, Ints, Pixels
from milstudio.kernels.merging import shared_edges, ward_merge

PARTS = 64
_FLOW = 200.0  # in a flat area, values even out over some 50 pixels
_EDGE = 0.07  # the difference in looks that nearly stops the flow
_SUPERPIXELS = 320
_COMPACTNESS = 9.0  # in Lab units; more leaves square blocks around thin objects


@dataclass(frozen=True)
class Segments:
    """Nested segments: each superpixel lies in one part, and each part in one region."""

    part_of: Ints  # (superpixels,): the part that each lies in
    region_of: Ints  # (parts,): the region that each lies in
    part_map: Ints  # (height, width): each pixel's part
    region_map: Ints  # (height, width): each pixel's region


def to_lab(pixels: Pixels) -> Floats:
    return cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab).astype(np.float32, copy=False)


def find_superpixels(lab: Floats) -> Ints:
    """Cut a Lab picture into SLIC superpixels, and return each pixel's, numbered from 0."""
    smooth = cv2.GaussianBlur(lab, (0, 0), 0.7)
    found = slic(
        smooth,
        n_segments=max(1, min(_SUPERPIXELS, lab.shape[0] * lab.shape[1] // 16)),
        compactness=_COMPACTNESS / max(float(np.ptp(smooth)), 1.0),  # slic scales its input to 0..1
        max_num_iter=4,
        convert2lab=False,
        min_size_factor=0.25,
        start_label=0,
    )
    return np.ascontiguousarray(found, np.int64)


def merge(superpixels: Ints, fine: Floats, coarse: Floats, regions: int) -> Segments:
    """Merge neighbours that look alike: into parts by `fine` cues, then into regions by `coarse` ones.

    `fine` and `coarse` hold one row for each superpixel. `regions` is how many regions are wanted.
    """
    areas = np.bincount(superpixels.ravel()).astype(np.float64)
    edges = shared_edges(superpixels, len(areas))
    part_of = _renumber(ward_merge(fine.astype(np.float64), areas, edges, PARTS))
    member = membership(part_of)
    part_areas = member @ areas
    means = (member * areas) @ coarse / part_areas[:, None]
    region_of = _renumber(ward_merge(means, part_areas, member @ edges @ member.T, regions))
    return Segments(part_of, region_of, part_of[superpixels], region_of[part_of][superpixels])


def diffuse(superpixels: Ints, values: Floats, look: Floats) -> Floats:
    """Even out `values` among neighbouring superpixels that `look` alike, and not across an edge.

    A network's patches are coarse, and those beside an object take on its meaning. This drains that halo into
    the background that it belongs to. `values` and `look` hold one row for each superpixel.
    """
    areas = np.bincount(superpixels.ravel()).astype(np.float32)
    edges = shared_edges(superpixels, len(areas))
    a, b = np.nonzero(edges)
    flow = np.zeros(edges.shape, np.float32)
    flow[a, b] = _FLOW * edges[a, b] * np.exp(-np.square(look[a] - look[b]).sum(axis=1) / _EDGE**2)
    system = np.diag(areas + flow.sum(axis=1)) - flow
    return solve(system, areas[:, None] * values.astype(np.float32), assume_a="pos", check_finite=False)


def membership(group_of: Ints) -> Floats:
    """Make a 0/1 matrix (groups, members) from each member's group. Multiplying by it sums each group."""
    return (group_of == np.arange(int(group_of.max()) + 1)[:, None]).astype(np.float64)


def border_contact(segments: Ints) -> Floats:
    """Count each segment's pixels on the photo's border, divided by the square root of its area."""
    areas = np.bincount(segments.ravel())
    border = np.concatenate([segments[0], segments[-1], segments[:, 0], segments[:, -1]])
    return np.bincount(border, minlength=len(areas)) / np.sqrt(areas)


def _renumber(groups: Ints) -> Ints:
    return np.unique(groups, return_inverse=True)[1]
