"""Between the network's patches and the photo's pixels: paint the one on the other, and place marks."""

import cv2
import numpy as np
from scipy import ndimage

from milstudio.arrays import Bools, Floats
from milstudio.features.regions import Analysis, Cells, Spot, Superpixels
from milstudio.features.segmentation import diffuse

_SHARPNESS = 2  # before smoothing, so that one strong patch beats a wide faint area
_BLUR = 0.7  # in patches: puts the peak in the middle of a cell
_SUPERPIXEL_SHARE = 0.5  # the rest stays smooth, so that no superpixel is a plateau
_CONTRAST = 1.5  # after smoothing: darkens what has drained into the ground
_REACH = 0.125  # of the side: a click means the object around it


def paint_patches(values: Floats, superpixels: Superpixels) -> Floats:
    """Enlarge (rows, columns) values to a peak of 1, and drain an object's halo into its ground."""
    # Zeros beyond the border dim the outermost patches, whose tokens are odd in every photo.
    blurred = ndimage.gaussian_filter(to_peak(values) ** _SHARPNESS, _BLUR, mode="constant")
    smooth = cv2.resize(blurred, superpixels.map.shape[::-1], interpolation=cv2.INTER_CUBIC).astype(
        np.float32
    )
    means, colours = superpixels.means(smooth)[:, None], superpixels.colours.astype(np.float32)
    drained = diffuse(superpixels.map.astype(np.int64), means, colours)[:, 0][superpixels.map]
    return to_peak(_SUPERPIXEL_SHARE * drained + (1 - _SUPERPIXEL_SHARE) * smooth) ** _CONTRAST


def patch_means(values: Floats, cells: Cells) -> Floats:
    """Of each pixel's value, over each patch."""
    return cv2.resize(values, cells.grid.shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)


def spread(values: Floats, like: Floats) -> Floats:
    """Each patch's value, interpolated over the pixels of a plane."""
    return cv2.resize(values.astype(np.float32), like.shape[::-1]).astype(np.float32)


def to_peak(values: Floats) -> Floats:
    return np.maximum(values, 0).astype(np.float32) / max(float(values.max()), 1e-6)


def cells_near(spot: Spot, cells: Cells) -> Floats:
    """1 for the cells that a spot touches, and less for those around. The spot is within the window."""
    grid = cells.grid
    distances = ndimage.distance_transform_edt(~spot.covers(grid.shape)) / grid.size**0.5
    nearest = ndimage.minimum(distances, grid, np.arange(len(cells.sizes)))
    return np.exp(-0.5 * (nearest / _REACH) ** 2).astype(np.float32)


def cells_under(spot: Spot, cells: Cells) -> Bools:
    """The cells that lie mostly in a spot, and the one at its middle. The spot is within the window."""
    chosen = (
        np.bincount(cells.grid[spot.covers(cells.grid.shape)], minlength=len(cells.sizes)) > cells.sizes / 2
    )
    chosen[cells.grid[spot.middle(cells.grid.shape)]] = True
    return chosen


def selected_pixels(spot: Spot, analysis: Analysis) -> Bools:
    """What a spot means, at the size of the maps.

    A box means the superpixels that lie mostly in it, and a point the small thing under it: the piece of
    its cell. Features without cells have only parts for the one and regions for the other.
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
