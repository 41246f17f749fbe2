"""Does a higher order help where the class is a co-occurrence of parts that negatives hold singly?"""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.papers.output import spread, table
from benchmarks.papers.setup import Setup
from milstudio.arrays import Floats
from milstudio.learners.base import Learner
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.learners.hsr.hsrmil import HSRMIL

_BAGS, _SIZE, _FEATURES, _CLUTTER, _NOISE = 200, 10, 16, 12, 0.45


@dataclass(frozen=True)
class _Design:
    """A positive bag holds each of the `parts` once, and a negative bag `copies` of one part."""

    parts: int
    copies: int


class Variant(ConMIL):
    """A negative bag counts against a tuple only if it holds all its members."""

    negatives = "all"


_DESIGNS = {
    "2 parts; negatives hold one": _Design(2, 1),
    "4 parts; negatives hold one": _Design(4, 1),
    "2 parts; negatives hold one twice": _Design(2, 2),
    "4 parts; negatives hold one four times": _Design(4, 4),
}
_LEARNERS: dict[str, Learner] = {
    **{f"ConMIL, order {order}": ConMIL(order) for order in (1, 2, 4)},
    **{f"ConMIL, order {order}, variant": Variant(order) for order in (2, 4)},
    "HSR-MIL": HSRMIL(),
}


def run(setup: Setup) -> str:
    aucs = np.array(
        [setup.map(_trial, ((design, seed) for seed in setup.repeats(10))) for design in _DESIGNS.values()]
    )
    rows = ([name, *(spread(own, 3) for own in aucs[..., place])] for place, name in enumerate(_LEARNERS))
    return table(["Bag AUC", *_DESIGNS], rows)


def _trial(design: _Design, seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    kinds, y, half = rng.normal(size=(design.parts + _CLUTTER, _FEATURES)), np.arange(_BAGS) % 2, _BAGS // 2

    def bag(positive: bool) -> Floats:
        parts = np.arange(design.parts) if positive else np.full(design.copies, rng.integers(design.parts))
        clutter = rng.integers(design.parts, len(kinds), _SIZE - len(parts))
        return kinds[np.concatenate([parts, clutter])] + _NOISE * rng.normal(size=(_SIZE, _FEATURES))

    bags = [bag(bool(label)) for label in y]
    fitted = (learner.fit(bags[:half], y[:half]) for learner in _LEARNERS.values())
    return [roc_auc_score(y[half:], model.predict_proba(bags[half:])[:, 1]) for model in fitted]
