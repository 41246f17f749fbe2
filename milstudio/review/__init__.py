"""Filters, orders, explanations and checks, for a person who reviews the predictions."""

from milstudio.review.amounts import Amount, by_amount
from milstudio.review.concepts import ConceptReasons, Crop, concept_reasons
from milstudio.review.duplicates import duplicates
from milstudio.review.explanations import Explanation, explain, likeliest_maps
from milstudio.review.filters import (
    Filter,
    Order,
    Period,
    Show,
    arrange,
    class_piles,
    pile_classes,
    prediction_counts,
    select,
    subfolders,
)
from milstudio.review.findings import confusions, next_step
from milstudio.review.moments import Moments
from milstudio.review.ranking import burst_of, similar, suggested, suspect
from milstudio.review.spot_check import SpotCheck
from milstudio.review.stacks import deciding_frames, first_frames
from milstudio.review.trust import THRESHOLDS, USUAL_AIM, Estimate, Promise, Trust
from milstudio.review.viewing import brightened, close_up, difference, spotlight

__all__ = [
    "THRESHOLDS",
    "USUAL_AIM",
    "Amount",
    "ConceptReasons",
    "Crop",
    "Estimate",
    "Explanation",
    "Filter",
    "Moments",
    "Order",
    "Period",
    "Promise",
    "Show",
    "SpotCheck",
    "Trust",
    "arrange",
    "brightened",
    "burst_of",
    "by_amount",
    "class_piles",
    "close_up",
    "concept_reasons",
    "confusions",
    "deciding_frames",
    "difference",
    "duplicates",
    "explain",
    "first_frames",
    "likeliest_maps",
    "next_step",
    "pile_classes",
    "prediction_counts",
    "select",
    "similar",
    "spotlight",
    "subfolders",
    "suggested",
    "suspect",
]
