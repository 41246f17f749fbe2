"""Deep features: the network's patch tokens, pooled over regions."""

import numpy as np

from milstudio.arrays import unit_length
from milstudio.features.classic import mean_colours
from milstudio.features.description import Description, Request
from milstudio.features.segmentation import (
    border_contact,
    diffuse,
    find_superpixels,
    membership,
    merge,
    to_lab,
)
from milstudio.kernels.pooling import patch_shares


def describe_deep(request: Request) -> Description:
    """Pool the network's patch tokens. They also keep the parts of one object together."""
    assert request.network is not None
    lab = to_lab(request.pixels)
    superpixels = find_superpixels(lab)
    tokens = request.network(request.picture)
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
    return Description(
        segments,
        parts=unit_length(part_shares @ patches),
        regions=unit_length(region_shares @ patches),
        whole=unit_length(tokens.whole),
        importance=attention,
        objectness=np.minimum(attention / region_shares.sum(axis=1), 1) * np.exp(-0.5 * border**2),
    )
