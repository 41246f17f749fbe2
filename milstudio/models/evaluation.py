"""How well a project's labels can be learned, and which settings learn them best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from milstudio.errors import InputError
from milstudio.learners.bags import Bag
from milstudio.learners.base import Learner
from milstudio.learners.hsr.hsrmil import HSRMIL
from milstudio.learners.selection.evaluation import Protocol, evaluate
from milstudio.learners.selection.report import Report
from milstudio.learners.selection.tuning import tune
from milstudio.models import bags as recipes
from milstudio.models.dataset import Dataset
from milstudio.models.fitting import grouped_bags
from milstudio.project.records import Settings


@dataclass(frozen=True, eq=False)
class Assessment:
    photos: tuple[int, ...]  # the report's bags
    report: Report  # its classes are class ids


def assess(dataset: Dataset, settings: Settings, protocol: Protocol, *, tuned: bool = False) -> Assessment:
    """Test a learner on the labelled photos. Bursts and duplicates stay on one side of each split."""
    photos, bags, y = _problem(dataset, settings)
    report = evaluate(recipes.sorting_learner(settings), bags, y, protocol, _tune if tuned else None)
    return Assessment(photos, report)


def tuned_settings(dataset: Dataset) -> Settings:
    """The project's settings with the sharpness and sparsity that cross-validate best."""
    plain = replace(dataset.settings, sharpness=1.0, sparsity=1.0)
    usual = recipes.sorting_learner(plain)
    best = _tune(usual, *_problem(dataset, plain)[1:])
    sparsity = best.sparsity / usual.sparsity if isinstance(best, HSRMIL) else dataset.settings.sparsity
    return replace(
        plain, sharpness=round(best.gamma_ / float(usual.gamma or 1), 2), sparsity=round(sparsity, 2)
    )


def _problem(dataset: Dataset, settings: Settings) -> tuple[tuple[int, ...], list[Bag], list[Any]]:
    if len(dataset.class_ids) < 2 or len(dataset.examples) < 4:
        raise InputError("This needs at least two classes and four labelled photos.")
    photos = tuple(dataset.examples)
    y = [ids if settings.multi_label else ids[0] for ids in dataset.examples.values()]
    return photos, grouped_bags(dataset, photos, settings), y


def _tune(learner: Learner, bags: Sequence[Bag], y: Sequence[Any]) -> Learner:
    """Search around the settings that suit the features."""
    grid = {"gamma": [float(learner.gamma or 1) * factor for factor in (1, 0.5, 2)]}
    if isinstance(learner, HSRMIL):
        grid["sparsity"] = [learner.sparsity * factor for factor in (1, 0.25, 4)]
    return tune(learner, bags, y, grid=grid, folds=5)
