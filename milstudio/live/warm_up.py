"""Run every kernel once, with the types that the app uses, so that numba caches it."""

import sys

import numpy as np


def _vision() -> None:
    from milstudio.features.analysis import analyse
    from milstudio.features.regions import FeatureSettings
    from milstudio.kernels.pooling import patch_shares

    analyse(np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8), FeatureSettings("classic"))
    patch_shares(np.zeros((4, 4), np.int64), 1, 2, 2)
    _fit("conmil")


def _fit(name: str) -> None:
    from milstudio.learners.conmil.conmil import ConMIL
    from milstudio.learners.hsr.block import Block
    from milstudio.learners.hsr.hsrmil import HSRMIL

    bags = list(np.random.default_rng(0).random((6, 3, 4), np.float32))
    learner = (HSRMIL if name == "hsr" else ConMIL)(scale=None).fit(bags, [0, 0, 0, 1, 1, 1])
    learner.predict_proba(bags)
    Block(learner.training_.bags, learner).scores(learner)


if __name__ == "__main__":
    if sys.argv[1] == "vision":
        _vision()
    else:
        _fit("hsr")
