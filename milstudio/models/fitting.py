"""Keep a learner in step with a changing lesson, by its online updates."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from milstudio.arrays import Floats
from milstudio.features.regions import Analysis, Regions
from milstudio.learners.bags import Bag, Mark
from milstudio.learners.base import Learner
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.models import bags as recipes
from milstudio.models.bursts import Likeness
from milstudio.models.dataset import Dataset
from milstudio.project.records import Settings

Kind = TypeVar("Kind", bound=Learner)
View = Callable[[Regions, Settings], Bag]


@dataclass(frozen=True)
class PlacedMark:
    """A mark, with the region that its point lies in."""

    photo: int
    region: int
    class_id: int
    present: bool


@dataclass(frozen=True, eq=False)
class Student(Generic[Kind]):
    """A fitted learner, with the photo behind each of its bags. It is never changed."""

    learner: Kind
    settings: Settings
    photos: tuple[int, ...]
    regions: tuple[Regions, ...]
    labels: tuple[tuple[int, ...], ...]
    marks: tuple[PlacedMark, ...] = ()

    @property
    def class_ids(self) -> tuple[int, ...]:
        return tuple(self.learner.classes_.tolist())


def teach_sorting(dataset: Dataset, before: Student[Learner] | None = None) -> Student[Learner]:
    """The learner that sorts photos. The lesson must have an example."""
    if before and replace(before.settings, focus=dataset.settings.focus) != dataset.settings:
        before = None
    if before and _knows(before, dataset):
        return before
    return _teach(recipes.sorting_learner(dataset.settings), recipes.sorting_bag, dataset, before)


def teach_saliency(
    dataset: Dataset, analyse: Callable[[int], Analysis], before: Student[ConMIL] | None = None
) -> Student[ConMIL]:
    """The ConMIL that draws maps, whichever learner sorts. `analyse` places the marks on regions."""
    marks = tuple(
        PlacedMark(photo, region, mark.class_id, mark.present)
        for photo, pinned in sorted(dataset.state.marks.items())
        if photo in dataset.regions
        for parts in [analyse(photo).parts]
        for mark in pinned
        if (region := parts.region_at(mark.x, mark.y)) is not None
    )
    if before and any(
        getattr(before.settings, n) != getattr(dataset.settings, n)
        for n in ("features", "focus", "order", "multi_label")
    ):
        before = None
    if before and _knows(before, dataset) and before.marks == marks:
        return before
    learner = copy.copy(before.learner) if before else recipes.saliency_learner(dataset.settings)
    learner.marks_ = tuple(
        Mark(dataset.regions[m.photo].features[m.region], m.class_id, m.present) for m in marks
    )
    return replace(
        _teach(learner, recipes.saliency_bag, dataset, before and replace(before, learner=learner)),
        marks=marks,
    )


def part_probabilities(student: Student[ConMIL], analysis: Analysis, photo: int | None = None) -> Floats:
    """ConMIL's probability of each class for each part, (parts, classes). A mark has the last word."""
    settings = student.settings
    within = recipes.saliency_bag(analysis.regions, settings)
    instances = recipes.part_instances(analysis, settings)
    (values,) = student.learner.predict_instances([instances], within=[within])
    for mark in student.marks:
        if mark.photo == photo and mark.class_id in student.class_ids:
            column = student.class_ids.index(mark.class_id)
            values[analysis.parts.region_of == mark.region, column] = mark.present
    return values


def grouped_bags(dataset: Dataset, photos: Sequence[int], settings: Settings) -> list[Bag]:
    bags = (recipes.sorting_bag(dataset.regions[photo], settings) for photo in photos)
    return _with_groups(bags, Likeness(dataset, photos).groups().tolist())


def _knows(student: Student[Kind], dataset: Dataset) -> bool:
    same_labels = dict(zip(student.photos, student.labels, strict=True)) == dataset.examples
    return same_labels and all(
        dataset.regions[p] is own for p, own in zip(student.photos, student.regions, strict=True)
    )


def _teach(fresh: Kind, view: View, dataset: Dataset, before: Student[Kind] | None) -> Student[Kind]:
    settings, examples = dataset.settings, dataset.examples
    known = enumerate(zip(before.photos, before.regions, strict=True)) if before else ()
    sources = {
        photo: place for place, (photo, own) in known if photo in examples and dataset.regions[photo] is own
    }
    photos = (*sources, *(photo for photo in examples if photo not in sources))
    old = [before.learner.training_.bags[place] for place in sources.values()] if before else []
    new = [view(dataset.regions[photo], settings) for photo in photos[len(old) :]]
    bags = _with_groups(old + new, Likeness(dataset, photos).groups().tolist())
    labels = tuple(examples[photo] for photo in photos)
    if before:
        learner = copy.copy(before.learner).revise(
            [sources.get(p) for p in photos], bags, labels, settings.multi_label
        )
    else:
        learner = Learner.fit(fresh, bags, labels if settings.multi_label else [own[0] for own in labels])
    return Student(learner, settings, photos, tuple(dataset.regions[photo] for photo in photos), labels)


def _with_groups(bags: Iterable[Bag], groups: Sequence[int]) -> list[Bag]:
    return [
        Bag(bag.instances, bag.weights, bag.shared, group) for bag, group in zip(bags, groups, strict=True)
    ]
