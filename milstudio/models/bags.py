"""How photos become bags, and which learner settings suit each kind of features.

The constants were chosen once, for all photo sets; `docs/photos.md` says on what.
"""

from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Floats, unit_length
from milstudio.features.regions import Analysis, Regions
from milstudio.learners.bags import Bag
from milstudio.learners.base import Learner
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.learners.hsr.hsrmil import HSRMIL
from milstudio.project.records import Settings


@dataclass(frozen=True)
class _Recipe:
    context: float  # the whole photo's share of a squared distance, when sorting
    hsr_gamma: float
    hsr_sparsity: float
    hsr_slope: float  # of the calibration
    conmil_gamma: float
    conmil_slope: float
    saliency_gamma: float


_RECIPES = {
    "deep": _Recipe(
        context=0.5,
        hsr_gamma=0.5,
        hsr_sparsity=0.02,
        hsr_slope=18.0,
        conmil_gamma=2.5,
        conmil_slope=6.0,
        saliency_gamma=2.0,
    ),
    "classic": _Recipe(
        context=0.2,
        hsr_gamma=2.5,
        hsr_sparsity=0.005,
        hsr_slope=7.0,
        conmil_gamma=12.0,
        conmil_slope=2.5,
        saliency_gamma=4.0,
    ),
}


def sorting_learner(settings: Settings) -> Learner:
    """Gamma is fixed and nothing is scaled, so that learning online equals fitting afresh."""
    recipe = _RECIPES[settings.features.kind]
    if settings.learner == "conmil":
        gamma = recipe.conmil_gamma * settings.sharpness
        return ConMIL(settings.order, gamma=gamma, scale=None, expected_slope=recipe.conmil_slope)
    return HSRMIL(
        gamma=recipe.hsr_gamma * settings.sharpness,
        sparsity=recipe.hsr_sparsity * settings.sparsity,
        scale=None,
        expected_slope=recipe.hsr_slope,
    )


def sorting_bag(regions: Regions, settings: Settings) -> Bag:
    """Each region together with the whole photo, which helps to tell close classes apart."""
    context = _RECIPES[settings.features.kind].context
    return Bag(
        _single(regions.features) * (1 - context) ** 0.5,
        weights=_single(regions.importance) if settings.learner == "hsr" else None,
        shared=_single(regions.whole) * context**0.5,
    )


def saliency_learner(settings: Settings) -> ConMIL:
    return ConMIL(settings.order, gamma=_RECIPES[settings.features.kind].saliency_gamma, scale=None)


def saliency_bag(regions: Regions, settings: Settings) -> Bag:
    """Each region alone, since the whole photo would blur the map. "context" is ConMIL as printed."""
    weights = _single(regions.objectness) + 1e-3 if settings.focus == "object" else None
    return Bag(_single(regions.features), weights)


def part_instances(analysis: Analysis, settings: Settings) -> Floats:
    """What a map is computed on: each part, halfway towards its region, which steadies it."""
    mixed = (analysis.parts.features + _single(analysis.regions.features)[analysis.parts.region_of]) / 2
    return unit_length(mixed) if settings.features.kind == "deep" else mixed


def _single(values: Floats) -> Floats:
    return values.astype(np.float32)
