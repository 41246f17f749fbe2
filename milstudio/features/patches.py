"""Translate between the network's patches and the photo's pixels, to paint maps and to place marks."""

import cv2
import numpy as np
from scipy import ndimage

from milstudio.arrays import Bools, Floats
from milstudio.features.regions import Analysis, Cells, Spot, Superpixels
from milstudio.features.segmentation import diffuse

_SHARPNESS = 2  # the power applied before smoothing, so that one strong patch beats a wide faint area
_BLUR = 0.7  # in patches: puts the peak in the middle of a cell
_SUPERPIXEL_SHARE = 0.5  # of a map follows the superpixels; the rest is smooth, so that none is a plateau
_CONTRAST = 1.5  # the power applied after smoothing, which darkens what has drained into the ground
_REACH = 0.125  # of the photo's side: how far around it a click counts, since it means the whole object


def paint_patches(values: Floats, superpixels: Superpixels) -> Floats:
    """Enlarge values on the patch grid (rows, columns) into a map of pixels with a peak of 1.

    Patches beside an object take on some of its value. That halo is evened out over the superpixels of the
    ground that it lies on.
    """
    # Zeros beyond the border dim the outermost patches, whose tokens are odd in every photo.
    blurred = ndimage.gaussian_filter(to_peak(values) ** _SHARPNESS, _BLUR, mode="constant")
    smooth = cv2.resize(blurred, superpixels.map.shape[::-1], interpolation=cv2.INTER_CUBIC).astype(
        np.float32
    )
    means, colours = superpixels.means(smooth)[:, None], superpixels.colours.astype(np.float32)
    drained = diffuse(superpixels.map.astype(np.int64), means, colours)[:, 0][superpixels.map]
    return to_peak(_SUPERPIXEL_SHARE * drained + (1 - _SUPERPIXEL_SHARE) * smooth) ** _CONTRAST


def patch_means(values: Floats, cells: Cells) -> Floats:
    """Average per-pixel `values` (height, width) over each patch. Returns (rows, columns)."""
    return cv2.resize(values, cells.grid.shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)


def spread(values: Floats, like: Floats) -> Floats:
    """Interpolate per-patch `values` (rows, columns) to the pixels of a plane with the shape of `like`."""
    return cv2.resize(values.astype(np.float32), like.shape[::-1]).astype(np.float32)


def to_peak(values: Floats) -> Floats:
    """Set negative values to 0, and scale the rest so that the largest is 1."""
    return np.maximum(values, 0).astype(np.float32) / max(float(values.max()), 1e-6)


def cells_near(spot: Spot, cells: Cells) -> Floats:
    """Rate each cell by its nearness to a spot: 1 if the spot touches it, and less with distance.

    The spot is in fractions of the photo without its margin, as from `Parts.within_window`.
    """
    grid = cells.grid
    distances = ndimage.distance_transform_edt(~spot.covers(grid.shape)) / grid.size**0.5
    nearest = ndimage.minimum(distances, grid, np.arange(len(cells.sizes)))
    return np.exp(-0.5 * (nearest / _REACH) ** 2).astype(np.float32)


def cells_under(spot: Spot, cells: Cells) -> Bools:
    """Mark the cells that lie mostly in a spot, and the one at its middle.

    The spot is in fractions of the photo without its margin, as from `Parts.within_window`.
    """
    chosen = (
        np.bincount(cells.grid[spot.covers(cells.grid.shape)], minlength=len(cells.sizes)) > cells.sizes / 2
    )
    chosen[cells.grid[spot.middle(cells.grid.shape)]] = True
    return chosen


def selected_pixels(spot: Spot, analysis: Analysis) -> Bools:
    """Return a mask, at the size of the maps, of the pixels that a click or a box selects.

    A box selects the superpixels that lie mostly in it. A point selects the small thing under it, which is
    the connected piece of its cell. With features that have no cells, a box selects parts and a point its
    region.
    """
    parts, cells, superpixels = analysis.parts, analysis.regions.cells, analysis.parts.superpixels
    selected, inner = np.zeros(parts.map.shape, bool), parts.within_window(spot)
    if inner is None:
        return selected
    pieces = superpixels.map if superpixels else parts.map[parts.window]
    if inner.width or inner.height:
        area = inner.covers(pieces.shape).astype(np.float32)
    elif cells:
        patch = inner.middle(cells.grid.shape)
        islands, _ = ndimage.label(cells.grid == cells.grid[patch])
        area = cv2.resize((islands == islands[patch]).astype(np.float32), pieces.shape[::-1]).astype(
            np.float32
        )
    else:
        return parts.region_map == parts.region_at(spot.x, spot.y)
    chosen = np.bincount(pieces.ravel(), area.ravel()) >= np.bincount(pieces.ravel()) / 2
    chosen[pieces[inner.middle(pieces.shape)]] = True
    selected[parts.window] = chosen[pieces]
    return selected
