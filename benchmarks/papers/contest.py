"""Tune and test the four graph-kernel methods on one split.

The outcome is that of `tune(learner, train).predict(test)`, which a test checks. It comes several
times sooner, because the methods share their instance kernels. The scaling, gamma and all other
settings come from the training bags alone.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import clone

from benchmarks.papers.output import table
from benchmarks.papers.setup import Split, pick
from milstudio.arrays import Array, Floats, squared_distances
from milstudio.kernels.packed import Packed
from milstudio.learners.bags import Bag
from milstudio.learners.hsr.graph_kernel import GraphKernelLearner
from milstudio.learners.hsr.graphs import EPSILONS, clique_weights, sparse_weights
from milstudio.learners.hsr.hsrmil import HSRMIL
from milstudio.learners.hsr.svm import GraphSVM
from milstudio.learners.selection.folds import held_out_folds
from milstudio.learners.selection.tuning import INNER_FOLDS, Settings, merit, search
from milstudio.learners.space import Space

METHODS: dict[str, GraphKernelLearner] = {
    "HSR-MIL": HSRMIL(),
    "SG-SVM": GraphSVM("sg-svm"),
    "miGraph": GraphSVM("migraph"),
    "MI-Kernel": GraphSVM("mi-kernel"),
}
_TILE = 512

Grams = dict[tuple[str, float, float | str], Floats]  # by scale, sharpness, and epsilon or method


@dataclass(frozen=True, eq=False)
class Outcome:
    right: Array  # for each test bag
    settings: Settings


def contest(
    bags: Sequence[Floats], y: Array, split: Split, names: Sequence[str] = tuple(METHODS)
) -> dict[str, Outcome]:
    train, test = split
    ordered = [Bag(bag) for bag in pick(bags, np.concatenate(split))]
    grid = {name: values for one in HSRMIL().grids for name, values in one.items()}
    grams: Grams = {}
    for scale in grid["scale"]:
        grams |= _grams(Space.of(ordered[: len(train)], scale), ordered, grid["sharpness"])
    return {name: _outcome(METHODS[name], grams, y[train], y[test]) for name in names}


def choices(outcomes: Mapping[str, Sequence[Outcome]]) -> str:
    """A table of what HSR-MIL's tuning chose most often on each set."""

    def commonest(own: Sequence[Outcome], setting: str) -> str:
        value, count = Counter(outcome.settings[setting] for outcome in own).most_common(1)[0]
        return f"{value} ({count / len(own):.0%})"

    settings = ("scale", "sharpness", "epsilon", "sparsity")
    rows = ([f"`{name}`", *(commonest(own, name) for own in outcomes.values())] for name in settings)
    return table(["HSR-MIL's commonest choice", *outcomes], rows)


def _outcome(learner: GraphKernelLearner, grams: Grams, taught: Array, truth: Array) -> Outcome:
    classes, codes = np.unique(taught, return_inverse=True)
    members, train = taught[:, None] == classes, np.arange(len(taught))
    folds = held_out_folds(codes, train, INNER_FOLDS, 0)

    def scores(settings: Settings, tests: Sequence[Array]) -> Floats:
        method = settings.get("method", "sg-svm")
        gram = grams[
            settings["scale"], settings["sharpness"], settings["epsilon"] if method == "sg-svm" else method
        ]
        classify = clone(learner).set_params(**settings).classify
        splits = ((np.setdiff1d(train, test), test) for test in tests)
        return np.concatenate(
            [classify(gram[np.ix_(a, a)], members[a], gram[np.ix_(b, a)]) for a, b in splits]
        )

    best = search(learner, learner.grids, lambda s: merit(scores(s, folds), members[np.concatenate(folds)]))
    predicted = classes[scores(best, [len(train) + np.arange(len(truth))]).argmax(axis=1)]
    return Outcome(predicted == truth, best)


def _grams(space: Space, bags: Sequence[Bag], sharpnesses: Sequence[float]) -> Grams:
    """Normalised Eq. 7 between all bags, for every sharpness and every way to weight instances."""
    packed, usual = space.pack(bags), HSRMIL()
    own = packed.split(packed.instances)
    omegas: dict[float | str, list[Floats]] = {
        epsilon: [sparse_weights(bag, usual.weighting, epsilon, usual.graph_sparsity) for bag in own]
        for epsilon in EPSILONS
    }
    omegas |= {
        "migraph": [clique_weights(bag) for bag in own],
        "mi-kernel": [np.ones(len(bag)) for bag in own],
    }
    weights = np.column_stack([np.concatenate(omega) for omega in omegas.values()]).astype(np.float32)
    tiles = [(span, tile, _pooler(tile)) for span, _, tile in replace(packed, weights=weights).tiles(_TILE)]
    sums = np.empty((len(sharpnesses), len(omegas), len(bags), len(bags)), packed.instances.dtype)
    for place, (rows, left, pooler) in enumerate(tiles):
        for columns, right, _ in tiles[place:]:
            apart = squared_distances(left.instances, right.instances)
            for gram, sharpness in zip(sums, sharpnesses, strict=True):
                values = np.exp(np.maximum(apart * (-sharpness / space.spread), -40))
                pooled = (pooler @ values).reshape(len(omegas), len(left), -1) * right.weights.T[:, None]
                gram[:, rows, columns] = block = np.add.reduceat(pooled, right.starts[:-1], axis=2)
                gram[:, columns, rows] = block.transpose(0, 2, 1)
    lengths = np.sqrt(np.diagonal(sums, axis1=2, axis2=3))
    sums /= lengths[..., None] * lengths[..., None, :]
    return {
        (str(space.scale), sharpness, key): gram
        for sharpness, grams in zip(sharpnesses, sums, strict=True)
        for key, gram in zip(omegas, grams, strict=True)
    }


def _pooler(tile: Packed) -> csr_array:
    """Sums rows over each bag, once for each column of the tile's weights."""
    count, kinds = tile.weights.shape
    rows = (tile.owners + len(tile) * np.arange(kinds)[:, None]).ravel()
    return csr_array((tile.weights.T.ravel(), (rows, np.tile(np.arange(count), kinds))))
