from .analysis import analyse, cells_of, is_uncut, margin_of, sketch_of, without_margin
from .backbones.dinov2 import Dinov2, PackedDinov2, Tokens
from .backbones.offline_runtime import onnxruntime
from .backbones.siglip import ImageTower, TextTower
from .backbones.table import FINE_PATCHES, PATCHES, TEXTS, WORDS
from .backbones.weights import NETWORKS, Weights
from .blobs import (
    parts_from_bytes,
    parts_to_bytes,
    regions_from_bytes,
    regions_to_bytes,
    sighting_from_bytes,
    sighting_to_bytes,
    unpacked_size,
)
from .classic import describe_classic
from .colours import saliency_colours
from .deep import describe_deep, token_cells
from .description import Description, Embed, Request
from .objects.tiles import POSES, cut_out, posed, tile_codes, tile_pixels
from .objects.tiling import MOST_TILES, Tile, Tiling
from .objects.tracing import trace
from .patches import cells_near, cells_under, paint_patches, patch_means, selected_pixels, spread, to_peak
from .regions import (
    NOVELTY_GRID,
    SIGHTING_SIDE,
    SKETCH_SIDE,
    Analysis,
    Cells,
    Parts,
    Regions,
    Sighting,
    Spot,
    Superpixels,
    cell_vectors,
)
from .saliency import outline, overlay, region_centres, region_crop, region_outlines, saliency_map
from .sets import (
    DEFAULT_FEATURES,
    FEATURE_SETS,
    MOST_MARGIN,
    MOST_REGIONS,
    NO_MARGIN,
    OFFLINE_FEATURES,
    FeatureSet,
    FeatureSettings,
)
from .sightings.motion import clip_companions, rank_moments
from .sightings.sighting import Frame, pool_sightings, sight, sighted_spot
from .upgrade import upgraded

__all__ = [
    "DEFAULT_FEATURES",
    "FEATURE_SETS",
    "FINE_PATCHES",
    "MOST_MARGIN",
    "MOST_REGIONS",
    "MOST_TILES",
    "NETWORKS",
    "NOVELTY_GRID",
    "NO_MARGIN",
    "OFFLINE_FEATURES",
    "PATCHES",
    "POSES",
    "SIGHTING_SIDE",
    "SKETCH_SIDE",
    "TEXTS",
    "WORDS",
    "Analysis",
    "Cells",
    "Description",
    "Dinov2",
    "Embed",
    "FeatureSet",
    "FeatureSettings",
    "Frame",
    "ImageTower",
    "PackedDinov2",
    "Parts",
    "Regions",
    "Request",
    "Sighting",
    "Spot",
    "Superpixels",
    "TextTower",
    "Tile",
    "Tiling",
    "Tokens",
    "Weights",
    "analyse",
    "cell_vectors",
    "cells_near",
    "cells_of",
    "cells_under",
    "clip_companions",
    "cut_out",
    "describe_classic",
    "describe_deep",
    "is_uncut",
    "margin_of",
    "onnxruntime",
    "outline",
    "overlay",
    "paint_patches",
    "parts_from_bytes",
    "parts_to_bytes",
    "patch_means",
    "pool_sightings",
    "posed",
    "rank_moments",
    "region_centres",
    "region_crop",
    "region_outlines",
    "regions_from_bytes",
    "regions_to_bytes",
    "saliency_colours",
    "saliency_map",
    "selected_pixels",
    "sight",
    "sighted_spot",
    "sighting_from_bytes",
    "sighting_to_bytes",
    "sketch_of",
    "spread",
    "tile_codes",
    "tile_pixels",
    "to_peak",
    "token_cells",
    "trace",
    "unpacked_size",
    "upgraded",
    "without_margin",
]
