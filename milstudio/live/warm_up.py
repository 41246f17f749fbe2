"""Run every kernel once, with the types that the app uses, so that numba caches it.

It is a script, run in two rounds of two parts side by side. The first round is all that HSR-MIL needs.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable

import numpy as np

from milstudio import features, learners
from milstudio.arrays import Pixels
from milstudio.features import FEATURE_SETS, FeatureSettings
from milstudio.learners import Bag

_GRAM = np.eye(2, dtype=np.float32)


def _solver() -> None:
    """Compile the sparse solver.

    It calls the kernels directly, since importing the learners would take a quarter as long again.
    """
    solver = importlib.import_module("milstudio.kernels.feature_sign")
    solver.sparse_graph(_GRAM, 1.0, 0.1)
    solver.sparse_codes(_GRAM, _GRAM, 0.1)


def _sums() -> None:
    solver, gaussian = (
        importlib.import_module(f"milstudio.kernels.{name}") for name in ("feature_sign", "gaussian")
    )
    bags = gaussian.Packed.of([_GRAM, _GRAM])
    gaussian.bag_kernel(bags, bags, 1.0)
    solver.class_residuals(_GRAM, _GRAM, _GRAM.astype(np.float64), _GRAM > 0)


def _features() -> None:
    def stand_in(_pixels: Pixels, _patch_count: int) -> features.Tokens:
        return features.Tokens(
            rng.random(4, np.float32), rng.random((2, 2, 4), np.float32), np.ones((2, 2), np.float32)
        )

    rng = np.random.default_rng(0)
    for name in FEATURE_SETS:
        features.analyse(rng.integers(0, 255, (48, 64, 3), np.uint8), FeatureSettings(name), stand_in)


def _learners() -> None:
    for kind in (learners.HSRMIL, learners.ConMIL):
        _fit(kind(scale=None))


def _fit(learner: learners.Learner) -> None:
    bags = [Bag(rows) for rows in np.random.default_rng(0).random((6, 3, 4), np.float32)]
    learner.fit(bags[1:], [0, 0, 1, 1, 1]).predict_proba(bags)


PARTS: dict[str, Callable[[], None]] = {
    "solver": _solver,
    "sums": _sums,
    "features": _features,
    "learners": _learners,
}
ROUNDS = (("solver", "sums"), ("features", "learners"))

if __name__ == "__main__":
    PARTS[sys.argv[1]]()
