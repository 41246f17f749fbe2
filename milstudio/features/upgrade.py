"""Bring an earlier version's analysis up to date without the network, as well as that can be done."""

import cv2
import numpy as np

from milstudio.arrays import Pixels
from milstudio.features.analysis import analyse
from milstudio.features.backbones.dinov2 import Tokens, patch_grid
from milstudio.features.regions import Analysis
from milstudio.features.sets import FeatureSettings


def upgraded(picture: Pixels, settings: FeatureSettings, earlier: Analysis) -> Analysis:
    """Analyse a photo anew, with the features of its `earlier` parts in place of the network's tokens.

    Those are coarser than patches, so small objects stay blurred.
    """
    regions, parts = earlier.regions, earlier.parts
    part_map = np.minimum(parts.map[parts.window], len(parts.region_of) - 1)
    areas = np.bincount(parts.region_of[part_map].ravel(), minlength=len(regions.importance))
    attention = (regions.importance.astype(np.float32) / np.maximum(areas, 1) + 1e-9)[parts.region_of]

    def network(pixels: Pixels, patch_count: int) -> Tokens:
        rows, columns = patch_grid(pixels.shape[0], pixels.shape[1], patch_count)
        under = cv2.resize(part_map, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT).astype(int)
        return Tokens(regions.whole.astype(np.float32), parts.features[under] + 1e-6, attention[under])

    # The tokens span what the earlier version analysed, and that cut no strips.
    return analyse(picture, settings if settings.margin else settings.uncut, network)
