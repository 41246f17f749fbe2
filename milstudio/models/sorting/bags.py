"""How photos become bags, and which learners take them, by the presets of their feature set."""

from __future__ import annotations

from typing import Any

import numpy as np

from milstudio import learners
from milstudio.arrays import Floats, unit_length
from milstudio.features import CROWDED, Analysis, Regions
from milstudio.learners import Bag
from milstudio.project import Settings

_NARROW = 0.065  # gamma times the regions' share of a squared distance
_FEW_CLASSES = 24  # whose maps are all learned at once


def sorting_learner(settings: Settings, examples: int = 0) -> learners.Learner:
    """Gamma is fixed and nothing is scaled, so that learning online equals fitting afresh."""
    kind, presets = settings.learner_kind, settings.features.feature_set.presets
    if settings.sorts_by_tuples:
        gamma = presets.saliency_gamma * settings.sharpness
        return kind.make(order=settings.order, gamma=gamma, scale=None, scoring="tuples")
    chosen: dict[str, Any] = dict(presets.sorting[kind.name])
    chosen["gamma"] *= settings.sharpness
    if kind.sparse and settings.blend:
        chosen["kernels"] = [{"gamma": chosen["gamma"] * by, "weight": share} for by, share in settings.blend]
    if kind.sparse:
        chosen["sparsity"] *= settings.sparsity * (presets.crowded_sparsity if examples > CROWDED else 1)
    if kind.tensor:
        chosen["order"] = settings.order
    if kind is learners.HSR and examples > CROWDED and chosen["gamma"] * (1 - sum(presets.context)) < _NARROW:
        return learners.NarrowHSRMIL(scale=None, **chosen)
    return kind.make(scale=None, **chosen)


def sorting_bag(regions: Regions, settings: Settings) -> Bag:
    """Each region together with the whole photo, which helps to tell close classes apart."""
    if settings.sorts_by_tuples:  # the whole photo would make all its regions alike
        return Bag(_single(regions.features), _single(regions.objectness) + 1e-3)
    context = settings.features.feature_set.presets.context
    views = zip((regions.whole, *regions.views), context, strict=True)
    return Bag(
        _single(regions.features) * (1 - sum(context)) ** 0.5,
        weights=_single(regions.importance) if settings.learner_kind.weighs_regions else None,
        shared=np.concatenate([_single(view) * share**0.5 for view, share in views]),
    )


def saliency_learner(settings: Settings, classes: int) -> learners.ConMIL:
    kind = learners.OnDemandConMIL if classes > _FEW_CLASSES else learners.ConMIL
    return kind(settings.order, gamma=settings.features.feature_set.presets.saliency_gamma, scale=None)


def saliency_bag(regions: Regions, settings: Settings) -> Bag:
    """Each region alone, since the whole photo would blur the map. "context" is ConMIL as printed."""
    weights = _single(regions.objectness) + 1e-3 if settings.shows_object else None
    return Bag(_single(regions.features), weights)


def part_instances(analysis: Analysis, settings: Settings) -> Floats:
    """What a map is computed on: each part, halfway towards its region, which steadies it."""
    mixed = (analysis.parts.features + _single(analysis.regions.features)[analysis.parts.region_of]) / 2
    return unit_length(mixed) if settings.features.feature_set.backbone else mixed


def _single(values: Floats) -> Floats:
    return values.astype(np.float32)
