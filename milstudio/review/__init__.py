"""Filters, orders and explanations, for a person who checks the predictions."""

from milstudio.review.concepts import ConceptReasons, Crop, concept_reasons
from milstudio.review.explanations import Explanation, brightest_maps, explain
from milstudio.review.filters import Filter, Order, Show, arrange, select, subfolders
from milstudio.review.ranking import burst_of, similar, suggested, suspect

__all__ = [
    "ConceptReasons",
    "Crop",
    "Explanation",
    "Filter",
    "Order",
    "Show",
    "arrange",
    "brightest_maps",
    "burst_of",
    "concept_reasons",
    "explain",
    "select",
    "similar",
    "subfolders",
    "suggested",
    "suspect",
]
