"""Test a learner on bags that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from milstudio.arrays import Array, Floats, Ints
from milstudio.errors import InputError
from milstudio.learners.bags import Bag, BagsLike, check_bags, check_labels
from milstudio.learners.base import Learner
from milstudio.learners.selection.folds import few_shot_split, held_out_folds, strata
from milstudio.learners.selection.report import Report
from milstudio.learners.training import Training
from milstudio.work import stage

Fitter = Callable[[Learner, Sequence[Bag], Sequence[Any]], Learner]
#: A function of the training rows and the test rows. It learns from the first, and returns the classes that
#: it knows and its probabilities for the second.
Trial = Callable[[Ints, Ints], tuple[Array, Floats]]

_TOO_FEW = "no bag is left for testing: a class needs at least two that are not near-copies"


@dataclass(frozen=True)
class Protocol:
    """A plan for testing a learner, repeated `repeats` times.

    It is `folds`-fold cross-validation or, with `shots`, that many training bags a class with the rest for
    testing.
    """

    folds: int = 5
    shots: int | None = None
    repeats: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if self.folds < 2 or self.repeats < 1 or (self.shots is not None and self.shots < 1):
            raise InputError("folds must be at least 2, and shots and repeats at least 1")

    def splits(self, training: Training, repeat: int) -> Iterator[tuple[Ints, Ints]]:
        """Yield the rows to train on and the rows to test, for each split of one repeat.

        No group has bags on both sides.
        """
        classes, groups, seed = strata(training.members), training.groups, self.seed + repeat
        if self.shots is None:
            # A class in a single group cannot be both learned and tested, so that group is always learned.
            testable = np.flatnonzero(~np.isin(groups, groups[~training.supported]))
            if len(testable) == 0:
                raise InputError(_TOO_FEW)
            for fold in held_out_folds(classes[testable], groups[testable], self.folds, seed):
                yield np.setdiff1d(np.arange(len(groups)), testable[fold]), testable[fold]
            return
        train, test = few_shot_split(classes, groups, self.shots, seed)
        if len(test) == 0:
            raise InputError(_TOO_FEW)
        yield train, test


def evaluate(
    learner: Learner, bags: BagsLike, y: Any, protocol: Protocol, fit: Fitter | None = None
) -> Report:
    """Test a learner on each of the protocol's splits, and report its held-out predictions.

    A fresh copy of `learner` is fitted to each training set, or `fit` is called to do so. Groups stay whole.
    """
    checked = check_bags(bags)
    everything = Training().plus(checked, *check_labels(y, len(checked)))
    labels = everything.y

    def trial(train: Ints, test: Ints) -> tuple[Array, Floats]:
        taught = [checked[i] for i in train], [labels[i] for i in train]
        fitted = clone(learner).fit(*taught) if fit is None else fit(learner, *taught)
        return fitted.classes_, fitted.predict_proba([checked[i] for i in test])

    return cross_validate(everything, protocol, trial)


def cross_validate(everything: Training, protocol: Protocol, trial: Trial) -> Report:
    """Run `trial` on each of the protocol's splits of `everything`, and gather the results in a report."""
    if len(everything.classes) < 2:
        raise InputError("evaluation needs at least two classes")
    splits = [
        (repeat, *split)
        for repeat in range(protocol.repeats)
        for split in protocol.splits(everything, repeat)
    ]
    tables = []
    for place, (_, train, test) in enumerate(splits):
        with stage(place / len(splits), (place + 1) / len(splits)), stage(0, 0):
            known, probabilities = trial(train, test)
        tables.append(np.zeros((len(test), len(everything.classes))))
        tables[-1][:, np.isin(everything.classes, known)] = probabilities
    tested = np.concatenate([test for _, _, test in splits])
    return Report(
        everything.classes,
        bags=tested,
        repeats=np.concatenate([np.full(len(test), repeat) for repeat, _, test in splits]),
        truth=everything.members[tested],
        probabilities=np.concatenate(tables),
        multi_label=everything.multi_label,
        independent=len(np.unique(everything.groups[tested])),
    )
