"""The graphs within a bag, and the instance weights omega that HSR-MIL's Eq. 7 takes from them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from milstudio.arrays import Floats, unit_length
from milstudio.kernels.feature_sign import sparse_graph
from milstudio.kernels.gaussian import self_kernels
from milstudio.kernels.packed import Packed
from milstudio.learners.hsr.large_graphs import graph_rows
from milstudio.memory import require_memory
from milstudio.work import tracked

WEIGHTINGS = ("degree", "row", "equal")
EPSILONS = (1.0, 0.5, 0.0)  # to tune over; 0 leaves a bag without edges
_LARGE = 1536  # a bag with more instances has its graph found row by row
_RUN = 64  # instances whose distances are held at a time


def bag_graph(instances: Floats, epsilon: float, sparsity: float) -> Floats:
    """Build a bag's sparse epsilon-graph (n, n) from its instances (n, d).

    It works on unit-length copies, so that epsilon has a fixed scale.
    """
    unit, count = unit_length(instances), len(instances)
    if count <= _LARGE:
        return sparse_graph(unit @ unit.T, float(epsilon), float(sparsity))
    require_memory(8 * count**2, f"the graph of {count:,} instances", "learning and predicting do without it")
    graph = np.eye(count)
    for row, (columns, values) in zip(graph, graph_rows(unit, epsilon, sparsity), strict=True):
        row[columns] = values
    return graph


def sparse_weights(instances: Floats, weighting: str, epsilon: float, sparsity: float) -> Floats:
    """Compute a bag's instance weights omega (n,) from its sparse epsilon-graph.

    The `weighting` "row" is one over the row sums, as printed; Algorithm 1 makes every row sum to 2, or to 1
    for an isolated instance. "degree" sums columns instead, so an instance that many others lean on counts
    less. "equal" ignores the graph.
    """
    if weighting == "equal" or epsilon == 0:
        return np.ones(len(instances))
    if len(instances) <= _LARGE:
        return 1 / bag_graph(instances, epsilon, sparsity).sum(axis=0 if weighting == "degree" else 1)
    sums = np.ones(len(instances))
    for row, (columns, values) in enumerate(graph_rows(unit_length(instances), epsilon, sparsity)):
        np.add.at(sums, columns if weighting == "degree" else np.full(len(values), row), values)
    return 1 / sums


def normalised_weights(bags: Packed, omegas: Floats, gammas: Sequence[float]) -> Floats:
    """Scale the instance weights so that Eq. 7 gives K(G, G) = 1, as Eq. 6, Eq. 8 and Algorithm 2 assume.

    `omegas` and the result are (instances, gammas).
    """
    starts, owners, dtype = bags.starts[:-1], bags.owners, bags.instances.dtype
    weights = omegas * bags.weights[:, None]
    weights /= np.add.reduceat(weights, starts)[owners]
    squares = self_kernels(replace(bags, weights=weights.astype(dtype)), gammas)
    # Round-off can lose a far-out instance's match with itself, which is at least this.
    lengths = np.sqrt(np.maximum(squares, np.add.reduceat(weights**2, starts)))
    return (weights / lengths[owners]).astype(dtype)


def clique_weights(instances: Floats) -> Floats:
    """Compute the instance weights omega (n,) of miGraph (Zhou, Sun and Li 2009).

    Each is one over the number of instances that lie closer to it than the bag's mean distance.
    """
    if len(instances) == 1:
        return np.ones(1)
    count, runs = len(instances), np.array_split(instances, -(-len(instances) // _RUN))
    mean = sum(cdist(run, instances).sum() for run in tracked(runs)) / (count * (count - 1))
    near = np.concatenate([(cdist(run, instances) < mean).sum(axis=1) for run in tracked(runs)])
    return 1 / np.maximum(near, 1)
