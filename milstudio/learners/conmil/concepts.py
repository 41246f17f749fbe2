"""Learn one class's concept against the rest: ConMIL from the tensor to Eq. 18.

A concept is the function p(x) that says how strongly an instance x shows the class.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from milstudio.arrays import Bools, Floats, Ints
from milstudio.kernels.gaussian import instance_kernel
from milstudio.kernels.packed import Packed
from milstudio.learners.conmil.concurrence import Tensor, absence_tiles, choose_tuples, log_entries, rank_one
from milstudio.learners.conmil.rkhs import Problem, solve
from milstudio.learners.training import Training

_MARK_WEIGHT = 0.05  # a fully trusted mark weighs as much as this share of all the positive instances
_MARK_TARGET = 1.5  # a strong instance's value, in units of p's root mean square without marks
_USUAL_CLASS = 360  # the number of instances at which each gets `partners` tuples
_FAINTEST_WEIGHT = 1e-3
_FAINTEST_KERNEL = 1e-12  # the squares of smaller ones would be denormal, and slow
_OWN_CREDIT = 0.3  # how much a group's own centres count in `Concept.lenient`
_MOST_BAGS = 2048  # of a class, and of the others: Eq. 8 compares every positive instance with every bag


@dataclass(frozen=True)
class Recipe:
    """The settings of `ConMIL` that the fit of one class needs."""

    order: int
    match_gamma: float  # of the kernel by which two instances match
    gamma: float  # of the RKHS kernel
    regularization: float
    negatives: str  # "any" or "all", as for `log_entries`
    partners: int
    centres: int
    iterations: int
    seed: int
    bag_limit: int | None


@dataclass(frozen=True, eq=False)
class Corrections:
    """The marks on one class: instances that are said to show it, or not to show it."""

    instances: Packed
    present: Bools  # for each mark, whether it says that the class is there
    trust: float  # up to 1: how far a mark speaks for the instances that resemble it


@dataclass(frozen=True, eq=False)
class Concept:
    """One class's fitted p(x), with its values on the training instances.

    By Eq. 18, p(x) is the sum of `alpha` times the kernels of x with the `centres`.
    """

    centres: Packed
    alpha: Floats
    held_out: Floats  # p at each training instance, without the centres of its own group
    lenient: Floats  # the same with a little of those centres, so that a class with one example is not 0
    level: float  # the weighted mean of `lenient` over the class's instances
    iterations: int  # that L-BFGS took


def sampled_bags(positive: Bools, seed: int) -> Ints:
    """Choose the bags that a class is fitted to, and return their sorted indices.

    All are taken, except that too many positive or too many negative bags are sampled at random.
    """
    order = np.random.default_rng(seed).permutation(len(positive))
    return np.sort(np.concatenate([order[positive[order] == side][:_MOST_BAGS] for side in (True, False)]))


def fitted_instances(bags: Packed, most: int | None) -> Bools:
    """Mark the instances that Eq. 19 is fitted to: all, but only an evenly spaced sample of an outsize bag.

    A bag is outsize if it has more than `most` instances and more than twice the median. Eq. 19 counts every
    instance once, so a few huge bags would drown all the others.
    """
    fitted = np.ones(len(bags.weights), bool)
    if most is not None:
        most = max(most, int(2 * np.median(bags.sizes)))
        for bag in np.flatnonzero(bags.sizes > most):
            first, end = bags.starts[bag : bag + 2]
            fitted[first:end] = False
            fitted[np.linspace(first, end - 1, most).astype(int)] = True
    return fitted


def learn_concept(
    bags: Packed, training: Training, column: int, marks: Corrections | None, recipe: Recipe
) -> Concept:
    """Fit p(x) for the class in one `column` of `training.members`. `bags` are the packed training bags."""
    rng, positive, groups = np.random.default_rng(recipe.seed), training.members[:, column], training.groups
    sampled, of_class = sampled_bags(positive, recipe.seed), positive[bags.owners]
    fitted = fitted_instances(bags, recipe.bag_limit) & np.isin(bags.owners, sampled)
    rows = np.flatnonzero(of_class & fitted)
    positives = bags.pick(rows)
    weights = _corrected_weights(positives, marks, recipe.gamma)
    # A side's sample stands for all its bags.
    gains = np.bincount(positive, minlength=2) / np.maximum(np.bincount(positive[sampled], minlength=2), 1)
    absence = absence_tiles(positives, bags.take(sampled), recipe.match_gamma)
    tensor, factor = _unit_tensor(
        absence, positive[sampled], training.sample_weight[sampled], weights, recipe, rng
    )

    # Strong instances are likelier centres; the noise keeps a class's rarer looks among them.
    priority = 2 * np.log(factor + 1e-12) + rng.gumbel(size=len(factor))
    chosen = np.sort(np.argsort(-priority)[: recipe.centres])
    centres, sources = positives.pick(chosen), groups[bags.owners[rows[chosen]]]
    marked, wanted = np.empty((0, len(chosen))), np.empty(0)
    if marks is not None:
        centres = centres.join(marks.instances.take(np.flatnonzero(marks.present)))
        sources = np.concatenate([sources, np.full(marks.present.sum(), -1)])
        pull = (_MARK_WEIGHT * marks.trust) ** 0.5
        marked = pull * instance_kernel(marks.instances, centres, recipe.gamma)
        wanted = pull * _MARK_TARGET * marks.present

    kernels = instance_kernel(bags, centres, recipe.gamma)
    np.maximum(kernels, _FAINTEST_KERNEL, out=kernels)
    inside, outside = kernels[of_class].astype(np.float64), kernels[fitted & ~of_class]
    problem = Problem(
        tensor,
        positive=inside[fitted[of_class]],
        negative=(outside.T @ outside).astype(np.float64) / len(rows) * gains[0] / gains[1],
        centres=instance_kernel(centres, centres, recipe.gamma).astype(np.float64),
        regularization=recipe.regularization,
        marked=marked.astype(np.float64),
        wanted=wanted,
    )
    if marks is not None:
        unmarked, _ = solve(replace(problem, marked=0 * problem.marked, wanted=0 * wanted), factor, 0)
        problem = replace(problem, wanted=wanted * np.sqrt(np.mean((problem.positive @ unmarked) ** 2)))
    alpha, iterations = solve(problem, factor, recipe.iterations)

    values = (kernels @ alpha.astype(kernels.dtype)).astype(np.float64)
    from_itself = (inside * (groups[bags.owners[of_class], None] == sources)) @ alpha
    seen = len(np.unique(groups[positive]))
    values[of_class] = np.maximum(inside @ alpha - from_itself, 0) * seen / max(seen - 1, 1)  # others make up
    lenient = values.copy()
    lenient[of_class] += _OWN_CREDIT * from_itself / seen
    level = max(float(np.average(lenient[rows], weights=weights)), 1e-12)
    used = np.flatnonzero(alpha > 0)
    return Concept(centres.take(used), alpha[used], values, lenient, level, iterations)


def _unit_tensor(
    absence: Iterable[tuple[slice, Floats]],
    positive: Bools,
    bag_weights: Floats,
    weights: Floats,
    recipe: Recipe,
    rng: np.random.Generator,
) -> tuple[Tensor, Floats]:
    """Build a class's tensor and its rank-1 factor, scaled so that the factor's mean square is always 1.

    Each entry is multiplied by its instances' weights; else Eq. 19 would undo them.
    """
    # A small class needs more partners to meet its few heavy entries; in a large one, many similar
    # instances average out the noise of fewer.
    partners = max(recipe.partners * _USUAL_CLASS // len(weights), -(-recipe.partners // 4))
    tuples = choose_tuples(len(weights), recipe.order, partners, rng)
    logs = log_entries(absence, positive, tuples, recipe.negatives, bag_weights)
    logs += np.log(weights)[tuples].sum(axis=1)
    entries = np.exp(logs - logs.max())
    factor = rank_one(Tensor(tuples, entries, len(weights)))
    size = np.sqrt(np.mean(factor**2))
    return Tensor(tuples, entries / size**recipe.order, len(weights)), factor / size


def _corrected_weights(positives: Packed, marks: Corrections | None, gamma: float) -> Floats:
    """Move the weights of instances that resemble a mark towards what the mark says."""
    weights = positives.weights.astype(np.float64) / positives.weights.max()
    if marks is not None:
        likeness = instance_kernel(positives, marks.instances, gamma / 2)
        towards = likeness[:, marks.present].max(axis=1, initial=0)
        away = likeness[:, ~marks.present].max(axis=1, initial=0)
        weights += marks.trust * (1 - weights) * np.maximum(towards**2 - away**2, 0)
        weights *= 1 - marks.trust * np.maximum(away**2 - towards**2, 0)
    return np.maximum(weights, _FAINTEST_WEIGHT)
