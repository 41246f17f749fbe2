"""How photos become bags for the papers' learners, by the presets of their feature set."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from milstudio import learners
from milstudio.arrays import Floats
from milstudio.learners import Bag
from milstudio.models.dataset import Dataset
from milstudio.project import Settings
from milstudio.store import Frames

_LEAST_WEIGHT = 1e-3


def sorting_learner(settings: Settings) -> learners.Learner:
    """Make the unfitted HSR-MIL or ConMIL that these settings sort with.

    Gamma is fixed and nothing is scaled, so that learning online equals fitting afresh.
    """
    kind, presets = settings.method.learner, settings.features.feature_set.presets
    if settings.sorts_by_tuples:
        gamma = presets.saliency_gamma * settings.sharpness
        return kind.make(order=settings.order, gamma=gamma, scale=None, scoring="tuples")
    chosen: dict[str, Any] = dict((presets.published if settings.published else presets.sorting)[kind.name])
    chosen["gamma"] *= settings.sharpness
    if kind.sparse and settings.blend:
        chosen["kernels"] = [{"gamma": chosen["gamma"] * by, "weight": share} for by, share in settings.blend]
    if kind.sparse:
        chosen["sparsity"] *= settings.sparsity
    if kind.tensor:
        chosen["order"] = settings.order
    return kind.make(scale=None, **chosen)


def sorts_by_regions(settings: Settings) -> bool:
    """Return whether the sorting learner's bags hold a photo's regions, or just the whole photo.

    A network's view of the whole photo gains nothing from the regions, so Combined leaves them out.
    """
    return settings.published or settings.sorts_by_tuples or not settings.features.feature_set.cells


def sorting_bags(dataset: Dataset, frames: Frames) -> learners.Packed:
    """Return a bag for each frame, in the form that `sorting_learner` takes."""
    settings = dataset.settings
    if settings.published:
        return region_bags(frames)
    if settings.sorts_by_tuples:  # the whole photo would make all its regions alike
        return region_bags(frames, "objectness")
    context = settings.features.feature_set.presets.context
    if sorts_by_regions(settings):
        return region_bags(frames, "importance" if settings.method.learner.sparse else None, context)
    return learners.Packed.from_rows(dataset.space.wholes(frames, context), np.ones(len(frames), int))


def region_bags(frames: Frames, weights: str | None = None, context: Iterable[float] = ()) -> learners.Packed:
    """Return a bag of each photo's regions, weighted by the table's column that `weights` names.

    `context` has the shares of a squared distance that go to the whole photo and to its further views.
    """
    counts, shares = frames.column("counts")[:, 0], np.array(list(context), np.float32)
    rows = frames.column("features")
    used, shared = np.arange(rows.shape[1]) < counts[:, None], None
    if len(shares):
        views = np.concatenate([frames.column("whole")[:, None], frames.column("views")], axis=1)
        shared = (views * np.sqrt(shares)[:, None]).reshape(len(views), -1)
    column: Floats | None = frames.column(weights)[used].astype(np.float32) if weights else None
    if weights == "objectness" and column is not None:  # it may be 0 throughout
        column += _LEAST_WEIGHT
    return learners.Packed.from_rows(rows[used] * np.sqrt(1 - shares.sum()), counts, column, shared)


def unpacked(bags: learners.Packed, groups: Iterable[Hashable]) -> list[Bag]:
    """Split packed bags into a list of `Bag`, each with its group from `groups`."""
    shared = bags.shared if bags.shared.shape[1] else [None] * len(bags)
    parts = zip(bags.split(bags.instances), bags.split(bags.weights), shared, groups, strict=True)
    return [Bag(*own) for own in parts]
