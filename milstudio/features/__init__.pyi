from .analysis import analyse, is_uncut, margin_of, without_margin
from .blobs import parts_from_bytes, parts_to_bytes, regions_from_bytes, regions_to_bytes, unpacked_size
from .classic import describe_classic
from .colours import saliency_colours
from .deep import describe_deep
from .description import Description, Request
from .loading import load_image_tower, load_network, load_text_tower
from .network import Network, PackedNetwork, Tokens
from .offline_runtime import onnxruntime
from .patches import cells_near, cells_under, paint_patches, patch_means, selected_pixels, to_peak
from .regions import SKETCH_SIDE, Analysis, Cells, Parts, Regions, Spot, Superpixels
from .saliency import outline, overlay, region_centres, region_crop, region_outlines, saliency_map
from .sets import (
    CROWDED,
    DEFAULT_FEATURES,
    FEATURE_SETS,
    MANY_PHOTOS,
    MOST_MARGIN,
    MOST_REGIONS,
    NO_MARGIN,
    OFFLINE_FEATURES,
    WORDS,
    FeatureSet,
    FeatureSettings,
)
from .siglip import ImageTower, TextTower
from .upgrade import upgraded
from .weights import NETWORKS, Weights

__all__ = [
    "CROWDED",
    "DEFAULT_FEATURES",
    "FEATURE_SETS",
    "MANY_PHOTOS",
    "MOST_MARGIN",
    "MOST_REGIONS",
    "NETWORKS",
    "NO_MARGIN",
    "OFFLINE_FEATURES",
    "SKETCH_SIDE",
    "WORDS",
    "Analysis",
    "Cells",
    "Description",
    "FeatureSet",
    "FeatureSettings",
    "ImageTower",
    "Network",
    "PackedNetwork",
    "Parts",
    "Regions",
    "Request",
    "Spot",
    "Superpixels",
    "TextTower",
    "Tokens",
    "Weights",
    "analyse",
    "cells_near",
    "cells_under",
    "describe_classic",
    "describe_deep",
    "is_uncut",
    "load_image_tower",
    "load_network",
    "load_text_tower",
    "margin_of",
    "onnxruntime",
    "outline",
    "overlay",
    "paint_patches",
    "parts_from_bytes",
    "parts_to_bytes",
    "patch_means",
    "region_centres",
    "region_crop",
    "region_outlines",
    "regions_from_bytes",
    "regions_to_bytes",
    "saliency_colours",
    "saliency_map",
    "selected_pixels",
    "to_peak",
    "unpacked_size",
    "upgraded",
    "without_margin",
]
