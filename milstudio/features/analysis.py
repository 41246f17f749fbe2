"""Cut one photo into regions and describe them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from milstudio.arrays import Floats, Pixels, unit_length
from milstudio.features import classic
from milstudio.features.regions import OUTSIDE, SKETCH_SIDE, Analysis, FeatureSettings, Parts, Regions
from milstudio.features.segmentation import (
    Segments,
    border_contact,
    diffuse,
    find_superpixels,
    membership,
    merge,
    to_lab,
)
from milstudio.kernels.pooling import patch_shares

if TYPE_CHECKING:
    from milstudio.features.network import Network


@dataclass(frozen=True)
class _Described:
    segments: Segments
    parts: Floats
    regions: Floats
    whole: Floats
    importance: Floats
    objectness: Floats


def analyse(pixels: Pixels, settings: FeatureSettings, network: "Network | None" = None) -> Analysis:
    """Analyse a photo read at the working size. Deep features need the `network`."""
    height, width = pixels.shape[:2]
    top, bottom, left, right = settings.margin
    window = np.s_[
        height * top // 100 : height - height * bottom // 100,
        width * left // 100 : width - width * right // 100,
    ]
    inside = np.ascontiguousarray(pixels[window])
    if settings.kind == "classic":
        found = _describe_classic(inside, settings.regions)
    else:
        assert network is not None
        found = _describe_deep(inside, settings.regions, network)
    part_map = np.full((height, width), OUTSIDE, np.uint8)
    part_map[window] = found.segments.part_map
    steps = (np.abs(found.parts).max(axis=1) / 127).astype(np.float32)
    codes = np.round(found.parts / steps[:, None]).astype(np.int8)
    kept = (
        found.regions,
        found.whole,
        found.importance / found.importance.max(),
        found.objectness,
        _sketch(inside),
    )
    return Analysis(
        Regions(*(array.astype(np.float16) for array in kept)),
        Parts(part_map, found.segments.region_of.astype(np.uint8), codes, steps),
    )


def _describe_classic(pixels: Pixels, regions: int) -> _Described:
    lab = to_lab(pixels)
    superpixels = find_superpixels(lab)
    sums = classic.measure(pixels, lab, superpixels)
    cues = classic.merging_cues(sums)
    segments = merge(superpixels, cues, cues, regions)
    part_sums = sums.merged(membership(segments.part_of))
    region_sums = part_sums.merged(membership(segments.region_of))
    whole_sums = region_sums.merged(np.ones((1, len(region_sums.area))))
    border = border_contact(segments.region_map)
    return _Described(
        segments,
        parts=classic.describe(part_sums, segments.part_map),
        regions=classic.describe(region_sums, segments.region_map),
        whole=classic.describe(whole_sums, np.zeros_like(superpixels))[0],
        importance=np.sqrt(region_sums.area[:, 0]) * (0.3 + np.exp(-2 * border**2)),
        objectness=np.exp(-(border**2)),
    )


def _describe_deep(pixels: Pixels, regions: int, network: "Network") -> _Described:
    """Pool the network's patch tokens. They also keep the parts of one object together."""
    lab = to_lab(pixels)
    superpixels = find_superpixels(lab)
    tokens = network(pixels)
    patches = unit_length(tokens.patches.reshape(tokens.attention.size, -1))
    shares = patch_shares(superpixels, int(superpixels.max()) + 1, *tokens.attention.shape)
    areas = shares.sum(axis=1, keepdims=True)
    colour = classic.mean_colours(lab, superpixels)
    shares = diffuse(superpixels, shares / areas, colour) * areas
    meaning = shares @ patches / areas
    segments = merge(superpixels, np.hstack([3 * colour, meaning]), np.hstack([colour, meaning]), regions)
    part_shares = membership(segments.part_of).astype(np.float32) @ shares
    region_shares = membership(segments.region_of).astype(np.float32) @ part_shares
    attention = region_shares @ (tokens.attention.ravel() / tokens.attention.mean())
    border = border_contact(segments.region_map)
    return _Described(
        segments,
        parts=unit_length(part_shares @ patches),
        regions=unit_length(region_shares @ patches),
        whole=unit_length(tokens.whole),
        importance=attention,
        objectness=np.minimum(attention / region_shares.sum(axis=1), 1) * np.exp(-0.5 * border**2),
    )


def _sketch(pixels: Pixels) -> Floats:
    tiny = cv2.resize(pixels, (SKETCH_SIDE, SKETCH_SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    return unit_length((tiny - tiny.mean(axis=(0, 1))).ravel())
