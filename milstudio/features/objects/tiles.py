"""Cut a tile out of a picture, and compute the network's tokens for each of its patches."""

import cv2
import numpy as np

from milstudio.arrays import Array, Pixels
from milstudio.features.backbones.dinov2 import Dinov2
from milstudio.features.backbones.table import PATCH
from milstudio.features.regions import Spot

#: Quarter turns of a tile, and whether it is mirrored. Few examples then show an object in more poses.
POSES = ((0, False), (0, True), (1, False), (3, False))


def cut_out(picture: Pixels, window: Spot, shape: tuple[int, int]) -> Pixels:
    """Cut a window out of a picture, resampled to `shape` (rows, columns).

    Where the window reaches beyond the picture, the pixels of the border are repeated.
    """
    height, width = picture.shape[:2]
    left, top, right, bottom = np.rint(np.multiply(window.edges, (width, height) * 2)).astype(int).tolist()
    left, top = min(left, width - 1), min(top, height - 1)
    right, bottom = max(right, left + 1, 1), max(bottom, top + 1, 1)
    inside: Array = picture[max(top, 0) : bottom, max(left, 0) : right]
    if any(beyond := [max(0, lack) for lack in (-top, bottom - height, -left, right - width)]):
        inside = np.pad(inside, (beyond[:2], beyond[2:], (0, 0)), "edge")
    way = cv2.INTER_AREA if shape[1] < inside.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(inside, shape[::-1], interpolation=way).astype(np.uint8, copy=False)


def tile_pixels(picture: Pixels, window: Spot, patches: tuple[int, int], pose: int = 0) -> Pixels:
    """Cut out a window at the size of so many `patches` (rows, columns), and put it in one of the `POSES`."""
    return posed(cut_out(picture, window, (PATCH * patches[0], PATCH * patches[1])), pose)


def posed(plane: Array, pose: int) -> Array:
    """Mirror and turn an array as `POSES[pose]` says."""
    turns, mirrored = POSES[pose]
    return np.ascontiguousarray(np.rot90(plane[:, ::-1] if mirrored else plane, turns))


def tile_codes(network: Dinov2, pixels: Pixels) -> Array:
    """Run the network on a tile, and return its patch tokens as int8 codes (rows, columns, 2, width).

    Each patch has two tokens, from the last block and from a middle one. Only their directions are kept.
    """
    tokens = network.embed(pixels)
    assert tokens.textures is not None
    both = np.stack([tokens.patches, tokens.textures], axis=2)
    both *= 127 / np.maximum(np.abs(both).max(axis=3, keepdims=True), 1e-6)
    return np.rint(both).astype(np.int8)
