"""Combine candidate kernels by their held-out merit, since picking one on few bags is mostly luck."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import inv
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from milstudio.arrays import Bools, Floats, Ints
from milstudio.learners.bags import Bag, BagsLike, check_bags, check_labels
from milstudio.learners.base import Grid
from milstudio.learners.hsr.graph_kernel import GraphKernelLearner
from milstudio.learners.hsr.mixture import KERNEL_SETTINGS, Kernels
from milstudio.learners.selection.tuning import INNER_FOLDS, Tuned, check_grid, merit, tune
from milstudio.learners.training import Training
from milstudio.work import checkpoint, stage

_RIDGE = 0.002
_LEAST_WEIGHT = 0.02  # relative to the best kernel's weight; a lighter kernel is not worth computing
_MOST_BAGS = 1000  # on which the kernels are judged, since the cost grows with the cube of their number


def combine_kernels(
    learner: Tuned,
    bags: BagsLike,
    y: Any,
    *,
    grid: Grid | None = None,
    folds: int = INNER_FOLDS,
    seed: int = 0,
) -> Tuned:
    """Return a fitted copy of `learner` whose `kernels` are a weighted mean of the grid's.

    The grid's scalings, widths and epsilons give the kernels, and `tune` then chooses its other
    settings. ConMIL has no kernel between bags, so `tune` chooses all of its settings.
    """
    if not isinstance(learner, GraphKernelLearner):
        return tune(learner, bags, y, grid=grid, folds=folds, seed=seed)
    checked, y = check_bags(bags), list(y) if hasattr(y, "__next__") else y
    training = Training().plus(checked, *check_labels(y, len(checked)))
    kernels, rest = candidates(learner, learner.combining_grid(len(checked)) if grid is None else grid)
    judges = training.only(
        np.sort(np.random.default_rng(seed % 2**32).permutation(len(checked))[:_MOST_BAGS])
    )
    with stage(0, 0.5):
        merits = _merits(clone(learner).set_params(kernels=kernels), checked, judges)
    combined = clone(learner).set_params(kernels=weighted(kernels, merits, len(np.unique(judges.groups))))
    with stage(0.5, 1):
        if len(choices := ParameterGrid(dict(rest))) == 1:
            return combined.set_params(**choices[0]).fit(checked, y)
        return tune(combined, checked, y, grid=rest, folds=folds, seed=seed)


def candidates(learner: GraphKernelLearner, grid: Grid) -> tuple[Kernels, Grid]:
    """Split a grid into every combination of its kernel settings, and a grid of its other settings."""
    check_grid(learner, grid)
    kernels = ParameterGrid({name: grid[name] for name in grid if name in KERNEL_SETTINGS})
    return list(kernels), {name: grid[name] for name in grid if name not in KERNEL_SETTINGS}


def weighted(kernels: Kernels, merits: Floats, count: int) -> Kernels:
    """Give each kernel a "weight" by its merit, and drop the kernels that would weigh too little.

    A weight falls by a factor of e for each `1 / sqrt(count)` of merit that the kernel lacks, where `count`
    is the number of independent bags. That is about the standard error of a merit, so few bags give an even
    mean, and many choose.
    """
    weights = np.exp((merits - merits.max()) * np.sqrt(count))
    weights[weights < _LEAST_WEIGHT] = 0
    shares = (weights / weights.sum()).tolist()
    return [{**kernel, "weight": share} for kernel, share in zip(kernels, shares, strict=True) if share]


def kernel_merit(gram: Floats, training: Training) -> float:
    """Rate a kernel matrix by the smoothed accuracy, `merit`, of its held-out scores on the training bags."""
    rows = training.supported
    return merit(held_out_scores(gram, training.members, training.groups)[rows], training.members[rows])


def held_out_scores(gram: Floats, members: Bools, groups: Ints) -> Floats:
    """Score each bag by minus Eq. 8's residuals when the other groups rebuild it. Returns (bags, classes).

    A ridge stands in for the L1 penalty, so that one matrix inverse gives all the codes.
    """
    gram = gram.astype(np.float64)
    inverse = inv(gram + _RIDGE * np.eye(len(gram)), check_finite=False)
    codes = -inverse / np.diag(inverse)[:, None]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        rows = np.flatnonzero(groups == group)
        codes[rows] = -np.linalg.solve(inverse[np.ix_(rows, rows)], inverse[rows])
    codes[groups[:, None] == groups] = 0
    scores = np.empty(members.shape)
    for column, of_class in enumerate(members.T):
        code = codes[:, of_class]
        rebuilt = code @ gram[np.ix_(of_class, of_class)]
        scores[:, column] = (code * (2 * gram[:, of_class] - rebuilt)).sum(axis=1) - 1
    return scores


def _merits(learner: GraphKernelLearner, bags: Sequence[Bag], judges: Training) -> Floats:
    learner.reset(learner.space_of(bags), [], [])
    assert learner.mixture_ is not None
    merits = np.empty(len(learner.mixture_.terms))
    for done, (place, gram) in enumerate(learner.mixture_.grams(learner.embed(judges.bags))):
        checkpoint(done / len(merits))
        merits[place] = kernel_merit(gram, judges)
    return merits
