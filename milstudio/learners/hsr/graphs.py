"""The graphs within a bag, and the instance weights omega that HSR-MIL's Eq. 7 takes from them."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from milstudio.arrays import Floats, unit_length
from milstudio.kernels.feature_sign import sparse_graph

WEIGHTINGS = ("degree", "row", "equal")
EPSILONS = (1.0, 0.5, 0.0)  # to tune over; 0 leaves a bag without edges


def bag_graph(instances: Floats, epsilon: float, sparsity: float) -> Floats:
    """The sparse epsilon-graph (n, n), built on unit-length copies so that epsilon has a scale."""
    unit = unit_length(instances)
    return sparse_graph(unit @ unit.T, float(epsilon), float(sparsity))


def sparse_weights(instances: Floats, weighting: str, epsilon: float, sparsity: float) -> Floats:
    """Omega from the sparse epsilon-graph.

    "row" is as printed; Algorithm 1 makes every row sum to 2, or to 1 for an isolated instance.
    "degree" sums columns instead, so an instance that many others lean on counts less.
    """
    if weighting == "equal":
        return np.ones(len(instances))
    return 1 / bag_graph(instances, epsilon, sparsity).sum(axis=0 if weighting == "degree" else 1)


def clique_weights(instances: Floats) -> Floats:
    """Omega of miGraph (Zhou, Sun and Li 2009): edges join instances closer than the bag's mean."""
    if len(instances) == 1:
        return np.ones(1)
    distances = pdist(instances)
    return 1 / (1 + squareform(distances < distances.mean()).sum(axis=1))
