"""Deep features: the network's patch tokens, pooled over regions and over cells."""

import numpy as np

from milstudio.arrays import Floats, unit_length
from milstudio.features.backbones.dinov2 import Tokens
from milstudio.features.cells import find_cells, second_look
from milstudio.features.classic import mean_colours
from milstudio.features.description import Description, Request
from milstudio.features.regions import Cells, Superpixels
from milstudio.features.segmentation import (
    border_contact,
    diffuse,
    find_superpixels,
    membership,
    merge,
    to_lab,
)
from milstudio.kernels.pooling import patch_shares

_FOCUS_POWER = 3  # the power of the attention in its view: enough for a small animal to outweigh the ground
_TEXTURE_WEIGHT = 1.2  # of a middle block's token in a cell, beside the last block's


def token_cells(tokens: Tokens, count: int) -> Cells:
    """Group a photo's patch tokens into at most `count` cells, whose features also take in texture."""
    patches = unit_length(tokens.patches.reshape(tokens.attention.size, -1))
    textures = 0 if tokens.textures is None else unit_length(tokens.textures.reshape(patches.shape))
    return find_cells(patches, patches + _TEXTURE_WEIGHT * textures, tokens.attention, count)


def describe_deep(request: Request, patch_count: int, cell_count: int, look: int = 0) -> Description:
    """Cut a photo into parts, regions and cells, and describe each by pooling the network's patch tokens.

    The tokens also guide the cut, which keeps the parts of one object together. The whole photo gets up to
    two further views: the mean of what the network attends to and, unless `look` is 0, a second look at that
    place with `look` patches.
    """
    assert request.network is not None
    lab = to_lab(request.pixels)
    superpixels = find_superpixels(lab)
    tokens = request.network(request.picture, patch_count)
    patches = unit_length(tokens.patches.reshape(tokens.attention.size, -1))
    shares = patch_shares(superpixels, int(superpixels.max()) + 1, *tokens.attention.shape)
    areas = shares.sum(axis=1, keepdims=True)
    colour = mean_colours(lab, superpixels)
    shares = diffuse(superpixels, shares / areas, colour) * areas
    meaning = shares @ patches / areas
    segments = merge(
        superpixels, np.hstack([3 * colour, meaning]), np.hstack([colour, meaning]), request.regions
    )
    part_shares = membership(segments.part_of).astype(np.float32) @ shares
    region_shares = membership(segments.region_of).astype(np.float32) @ part_shares
    attention = region_shares @ (tokens.attention.ravel() / tokens.attention.mean())
    border = border_contact(segments.region_map)
    cells = token_cells(tokens, cell_count)
    views: list[Floats] = [(cells.sizes * cells.attention**_FOCUS_POWER) @ cells.features]
    if look:
        views.append(request.network(second_look(request.picture, tokens.attention), look).whole)
    return Description(
        segments,
        parts=unit_length(part_shares @ patches),
        regions=unit_length(region_shares @ patches),
        whole=unit_length(tokens.whole),
        importance=attention,
        objectness=np.minimum(attention / region_shares.sum(axis=1), 1) * np.exp(-0.5 * border**2),
        views=tuple(map(unit_length, views)),
        cells=cells,
        superpixels=Superpixels(superpixels.astype(np.uint16), colour.astype(np.float16)),
    )
