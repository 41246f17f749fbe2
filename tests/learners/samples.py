"""Small bags with obvious answers."""

import numpy as np

from milstudio import HSRMIL, ConMIL, GraphSVM, WitnessMIL

NAMES = ("ant", "bee", "cat", "dog")
FEATURES = 6
LEARNERS = {
    "hsr": HSRMIL(),
    "conmil": ConMIL(),
    "witness": WitnessMIL(),
    "tuples": ConMIL(2, scoring="tuples"),
    "mixture": HSRMIL(kernels=[{"weight": 2}, {"epsilon": 0.0}]),
    **{method: GraphSVM(method) for method in ("sg-svm", "migraph", "mi-kernel")},
}


def planted(labels, seed=0):
    """A bag for each label or set of labels: two instances of each class's concept, then clutter."""
    rng, bags = np.random.default_rng(seed), []
    for own in labels:
        concepts = [NAMES.index(name) for name in ([own] if isinstance(own, str) else sorted(own))]
        kinds = np.concatenate([np.repeat(concepts, 2), [4, 5], rng.integers(4, 6, rng.integers(2))]).astype(
            int
        )
        bags.append(4 * np.eye(FEATURES)[kinds] + 0.3 * rng.normal(size=(len(kinds), FEATURES)))
    return bags


def sample(each=6, classes=3, seed=0):
    y = list(NAMES[:classes]) * each
    return planted(y, seed), y
