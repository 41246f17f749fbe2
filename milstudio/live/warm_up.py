"""Run every kernel once, with the types that the app uses, so that numba caches it.

It is a script, run as two halves side by side.
"""

from __future__ import annotations

import sys
from collections.abc import Callable

import numpy as np

from milstudio import features, learners
from milstudio.arrays import Pixels
from milstudio.features import FEATURE_SETS, FeatureSettings
from milstudio.learners import Bag


def _features_and_conmil() -> None:
    def stand_in(_pixels: Pixels, _patch_count: int) -> features.Tokens:
        return features.Tokens(
            rng.random(4, np.float32), rng.random((2, 2, 4), np.float32), np.ones((2, 2), np.float32)
        )

    rng = np.random.default_rng(0)
    for name in FEATURE_SETS:
        features.analyse(rng.integers(0, 255, (48, 64, 3), np.uint8), FeatureSettings(name), stand_in)
    _fit(learners.ConMIL(scale=None))


def _fit(learner: learners.Learner) -> None:
    bags = [Bag(rows) for rows in np.random.default_rng(0).random((6, 3, 4), np.float32)]
    learner.fit(bags[1:], [0, 0, 1, 1, 1]).predict_proba(bags)
    block = learner.block(lambda _: bags)
    block.scores(learner)
    block.scores(learner.partial_fit(bags[:1], [0]))


HALVES: dict[str, Callable[[], None]] = {
    "first": _features_and_conmil,
    "second": lambda: _fit(learners.HSRMIL(scale=None)),
}

if __name__ == "__main__":
    HALVES[sys.argv[1]]()
