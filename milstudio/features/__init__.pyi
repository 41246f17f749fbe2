from .analysis import analyse
from .blobs import parts_from_bytes, parts_to_bytes, regions_from_bytes, regions_to_bytes
from .classic import describe_classic
from .colours import saliency_colours
from .deep import describe_deep
from .description import Description, Request
from .loading import load_network
from .network import Network, Tokens
from .offline_runtime import onnxruntime
from .regions import OUTSIDE, SKETCH_SIDE, Analysis, Parts, Regions
from .saliency import overlay, region_centres, region_crop, region_outlines, saliency_map
from .sets import (
    DEFAULT_FEATURES,
    FEATURE_SETS,
    MOST_MARGIN,
    MOST_REGIONS,
    OFFLINE_FEATURES,
    FeatureSet,
    FeatureSettings,
)
from .weights import Weights

__all__ = [
    "DEFAULT_FEATURES",
    "FEATURE_SETS",
    "MOST_MARGIN",
    "MOST_REGIONS",
    "OFFLINE_FEATURES",
    "OUTSIDE",
    "SKETCH_SIDE",
    "Analysis",
    "Description",
    "FeatureSet",
    "FeatureSettings",
    "Network",
    "Parts",
    "Regions",
    "Request",
    "Tokens",
    "Weights",
    "analyse",
    "describe_classic",
    "describe_deep",
    "load_network",
    "onnxruntime",
    "overlay",
    "parts_from_bytes",
    "parts_to_bytes",
    "region_centres",
    "region_crop",
    "region_outlines",
    "regions_from_bytes",
    "regions_to_bytes",
    "saliency_colours",
    "saliency_map",
]
