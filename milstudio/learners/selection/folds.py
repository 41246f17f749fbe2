"""Seeded splits that keep groups whole and classes balanced."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from milstudio.arrays import Bools, Ints
from milstudio.errors import InputError


def strata(members: Bools) -> Ints:
    """Choose one class for each bag, by which splits are balanced. `members` is (bags, classes).

    It is the column of the bag's rarest class, or one past the last column for a bag without a class.
    """
    rarity = np.where(members, members.sum(axis=0), np.inf)
    return np.where(members.any(axis=1), rarity.argmin(axis=1), members.shape[1])


def held_out_folds(classes: Ints, groups: Ints, count: int, seed: int) -> list[Ints]:
    """Deal the bags into at most `count` folds, each class evenly, and return the rows of each fold."""
    distinct = len(np.unique(groups))
    count = min(count, distinct)
    if count < 2:
        raise InputError("cross-validation needs at least two bags that are not near-copies")
    # More folds than the largest class has groups would train on fewer of the tested class than of others.
    largest = np.bincount(np.unique([classes, groups], axis=1)[0]).max()
    if largest > 1:
        count = min(count, largest)
    else:  # there is nothing to balance, and scikit-learn refuses to try
        classes = np.zeros_like(classes)
    kind = StratifiedKFold if distinct == len(groups) else StratifiedGroupKFold
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a class with fewer bags than folds
        splits = list(kind(count, shuffle=True, random_state=seed % 2**32).split(classes, classes, groups))
    return [test for _, test in splits if 0 < len(test) < len(groups)]


def few_shot_split(classes: Ints, groups: Ints, shots: int | None, seed: int) -> tuple[Ints, Ints]:
    """Return rows to train on, `shots` of each class or half with None, and the other groups' rows to test.

    A class always leaves one group for testing, if it has two.
    """
    rng = np.random.default_rng(seed % 2**32)
    train: list[int] = []
    for label in np.unique(classes):
        rows = rng.permutation(np.flatnonzero(classes == label))
        wanted = max(1, len(rows) // 2) if shots is None else shots
        taken: list[int] = []
        for group in list(dict.fromkeys(groups[rows]))[:-1] or [groups[rows[0]]]:
            if len(taken) < wanted:
                taken += rows[groups[rows] == group].tolist()
        train += taken[:wanted]
    return np.sort(train), np.flatnonzero(~np.isin(groups, groups[train]))
