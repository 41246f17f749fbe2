"""ConMIL at order 1, on fine instances: find each bag's witness, and make a class's detector of them."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from milstudio.arrays import Floats, unit_length
from milstudio.learners.bags import Bag, LabelSet
from milstudio.learners.witness.whitening import (
    FineBag,
    Instances,
    WhitenedSpace,
    best_matches,
    stacked,
    top_mean,
)
from milstudio.parallel import parallel_map
from milstudio.work import tracked

_FEW_CLASSES = 24  # more are searched on all cores
_MOST_WITNESSES = 16  # bags of a class
_MOST_RIVALS = 64  # bags, which also give the axes
_MOST_REFERENCES = 16  # bags that say what is common
_BACKGROUND_REFERENCES = 8  # of those, so that rare means unlike the background

# Merits are in units of cosine similarity.
_OWN_SHARE = 0.75  # of the class's other bags should hold a match; the rest may hide the object
_RIVAL_SHARE = 0.125  # only the closest rivals count
_TEMPERATURE = 0.05  # an instance that is this much worse counts 1/e as much
_MARK_BONUS = 0.25  # guides the search; from 0.4 it would replace it
_MARK_PENALTY = 0.4  # of the very instance that a mark rejects
_SAME_THING = 0.75  # the likeness at which that penalty starts; from 0.5 it would reach the object
_PASSED_ON = 6  # instances of a bag that go on to HSR-MIL


@dataclass(frozen=True, eq=False)
class FineMark:
    """Says which instances of a bag are, or are not, a class."""

    bag: FineBag
    label: int
    present: bool
    selected: Floats  # (instances,), from 0 to 1

    @property
    def key(self) -> tuple[object, ...]:
        return self.bag, self.label, self.present, self.selected.tobytes()


@dataclass(frozen=True)
class Search:
    """All that detectors depend on: a bounded choice of the training bags. Bags are compared by identity."""

    rivals: tuple[tuple[FineBag, LabelSet], ...]
    references: tuple[FineBag, ...]
    #: For each class but the background, the bags to find witnesses in, each with the first bag of its group.
    positives: Mapping[int, tuple[tuple[FineBag, FineBag], ...]]
    mark_keys: frozenset[tuple[object, ...]]
    marks: tuple[FineMark, ...] = field(compare=False)

    @classmethod
    def among(
        cls,
        bags: Sequence[FineBag],
        labels: Sequence[tuple[int, ...]],
        groups: Sequence[int],
        background: int | None,
        marks: Sequence[FineMark],
    ) -> "Search":
        """`bags` come in the order of preference, which `fair_order` gives."""
        rows = range(len(bags))
        empty = [bags[row] for row in rows if background in labels[row]][:_BACKGROUND_REFERENCES]
        pointed = {mark.bag for mark in marks if mark.present}  # such a bag always gives a witness
        positives: dict[int, list[tuple[FineBag, FineBag]]] = defaultdict(list)
        leaders: dict[tuple[int, int], FineBag] = {}
        for row in sorted(rows, key=lambda row: bags[row] not in pointed):
            for label in labels[row]:
                if label != background and len(positives[label]) < _MOST_WITNESSES:
                    positives[label].append((bags[row], leaders.setdefault((label, groups[row]), bags[row])))
        return cls(
            rivals=tuple(zip(bags[:_MOST_RIVALS], labels, strict=False)),
            references=tuple(dict.fromkeys([*empty, *bags[:_MOST_REFERENCES]]))[:_MOST_REFERENCES],
            positives={label: tuple(positives[label]) for label in sorted(positives)},
            mark_keys=frozenset(mark.key for mark in marks),
            marks=tuple(marks),
        )

    def only(self, *labels: int) -> "Search":
        """It gives these classes the same detectors."""
        return replace(self, positives={label: self.positives[label] for label in labels})

    @property
    def common(self) -> tuple[object, ...]:
        """What bears on every class."""
        return self.rivals, self.references, self.mark_keys


@dataclass(frozen=True, eq=False)
class Finds:
    """What the detectors find in one bag."""

    bag: Bag  # the instances at which any fires most, weighted by how much
    peaks: Floats  # of each detector, and last of the prior alone: is there any object at all?


@dataclass(frozen=True, eq=False)
class Detectors:
    """For each class but the background, the mean of its witnesses: Eq. 18 with one centre."""

    search: Search
    space: WhitenedSpace
    vectors: Floats  # (classes, axes), at unit length
    rejected: Mapping[int, Floats]  # by class: the instances that are marked as not it
    #: By the first bag of a group: for each column that has witnesses in it, the detector without it.
    stand_ins: Mapping[FineBag, Mapping[int, Floats]]

    @classmethod
    def fit(cls, search: Search, known: Iterable["Detectors | None"] = ()) -> "Detectors":
        """What the `known` detectors found from the very same bags and marks is not searched again."""
        alike = [other for other in known if other and other.search.common == search.common]
        if same := next((other for other in alike if other.search == search), None):
            return same
        space = (
            alike[0].space if alike else WhitenedSpace.of([b for b, _ in search.rivals], search.references)
        )
        rivals = stacked([space.project(bag) for bag, _ in search.rivals])
        nothing = np.zeros((0, rivals.shape[2]), np.float32)

        def learn(label: int) -> tuple[Floats, Floats, dict[FineBag, Floats]]:
            positives, marks = search.positives[label], [m for m in search.marks if m.label == label]
            refused = [space.project(mark.bag)[mark.selected > 0] for mark in marks if not mark.present]
            rejected = np.concatenate([nothing, *refused])
            if old := next((o for o in alike if o.search.positives.get(label) == positives), None):
                return rejected, *old._detector_of(label)
            bags, leaders = zip(*positives, strict=True)
            guided = [
                _guided(instances, bag, marks, rejected)
                for bag, instances in zip(bags, space.instances_of(bags), strict=True)
            ]
            lacking = np.array([label not in classes for _, classes in search.rivals])
            return rejected, *_detector(guided, leaders, rivals if lacking.all() else rivals[lacking])

        labels = list(search.positives)
        found = parallel_map(learn, labels) if len(labels) > _FEW_CLASSES else map(learn, tracked(labels))
        vectors = np.zeros((len(labels), rivals.shape[2]), np.float32)
        rejected, stand_ins = {}, defaultdict[FineBag, dict[int, Floats]](dict)
        for column, (label, learned) in enumerate(zip(labels, found, strict=True)):
            rejected[label], vectors[column], without = learned
            for leader, stand_in in without.items():
                stand_ins[leader][column] = stand_in
        return cls(search, space, vectors, rejected, dict(stand_ins))

    @cached_property
    def classes(self) -> dict[int, int]:
        """Each with its row of `vectors`."""
        return {label: column for column, label in enumerate(self.search.positives)}

    def finds(self, bags: Sequence[FineBag]) -> Iterator[Finds]:
        return (_finds(instances, self.vectors) for instances in self.space.instances_of(bags))

    def held_out_finds(self, bag: FineBag, instances: Instances, group: Iterable[FineBag]) -> Finds:
        """Of a training bag, by detectors that have not seen its `group`. Its marks choose its instances."""
        vectors = self.vectors.copy()
        for member in group:
            for column, stand_in in self.stand_ins.get(member, {}).items():
                vectors[column] = stand_in
        found = _finds(instances, vectors)
        if any(mark.bag is bag for mark in self.search.marks):  # its peaks must stay comparable with others'
            return replace(
                found, bag=_finds(_guided(instances, bag, self.search.marks, vectors[:0]), vectors).bag
            )
        return found

    def _detector_of(self, label: int) -> tuple[Floats, dict[FineBag, Floats]]:
        column = self.classes[label]
        of_leaders = {leader: self.stand_ins.get(leader, {}) for _, leader in self.search.positives[label]}
        return self.vectors[column], {key: own[column] for key, own in of_leaders.items() if column in own}


def fair_order(keys: Sequence[int], labels: Sequence[Hashable], groups: Sequence[int]) -> list[int]:
    """Rows by their `keys`, except that the classes take turns and a group's second bag comes late."""
    order = sorted(range(len(keys)), key=keys.__getitem__)
    for kinds in (groups, labels):
        counters: dict[Hashable, Iterator[int]] = defaultdict(itertools.count)
        turns = {row: next(counters[kinds[row]]) for row in order}
        order.sort(key=turns.__getitem__)
    return order


def penalty(vectors: Floats, rejected: Floats) -> Floats:
    """What each instance loses for being the same thing as one that is marked as not the class."""
    likeness = (vectors @ rejected.T).max(axis=1, initial=_SAME_THING)
    return _MARK_PENALTY * (likeness - _SAME_THING) / (1 - _SAME_THING)


def witness_shares(matches: Floats, against: Floats) -> Floats:
    """Eq. 8 at order 1, as a softmax over one bag: each instance's share as the witness.

    `matches` are the instances' in the class's other bags, and `against` is what speaks against each.
    """
    return softmax((top_mean(matches, round(_OWN_SHARE * len(matches))) - against) / _TEMPERATURE)


def _detector(
    bags: Sequence[Instances], groups: Sequence[FineBag], rivals: Floats
) -> tuple[Floats, dict[FineBag, Floats]]:
    """The mean witness; and for each group, if there are two, the one that is found without that group."""
    apart = {group: np.array([other is not group for other in groups]) for group in groups}
    positives = stacked([bag.vectors for bag in bags])
    total = np.zeros(positives.shape[2], np.float32)
    without = {group: total.copy() for group in apart if len(apart) > 1}
    for bag, group in zip(bags, groups, strict=True):
        matches, others = (
            best_matches(bag.vectors, positives),
            apart[group],
        )  # a burst matches itself everywhere
        against = top_mean(best_matches(bag.vectors, rivals), round(_RIVAL_SHARE * len(rivals))) - bag.prior
        total += witness_shares(matches[others], against) @ bag.vectors
        for left_out, rest in without.items():
            if left_out is not group:
                rest += witness_shares(matches[others & apart[left_out]], against) @ bag.vectors
    return unit_length(total), {group: unit_length(rest) for group, rest in without.items()}


def _guided(instances: Instances, bag: FineBag, marks: Sequence[FineMark], rejected: Floats) -> Instances:
    near = np.max([mark.selected for mark in marks if mark.present and mark.bag is bag], axis=0, initial=0)
    prior = instances.prior + _MARK_BONUS * near - penalty(instances.vectors, rejected)
    return replace(instances, prior=prior.astype(np.float32))


def _finds(instances: Instances, detectors: Floats) -> Finds:
    responses = instances.vectors @ detectors.T
    strengths = responses.max(axis=1, initial=0) + instances.prior
    top = np.argsort(-strengths, kind="stable")[:_PASSED_ON]
    weights = np.exp((strengths[top] - strengths[top[0]]) / _TEMPERATURE)
    responses += instances.prior[:, None]
    return Finds(
        Bag(instances.vectors[top], weights), np.append(responses.max(axis=0), instances.prior.max())
    )
